// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/difference.h"

#include "sched/reaped.h"

void tmk_counter_owners_init(struct tmk_counter_owners *owners,
			     const struct tmk_evidence_base *evidence)
{
	size_t pages = 1;

	/* Reads go round the CPUs, and each may lie at the edge of a page. */
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		pages += 2 * (size_t)evidence->timelines[origin].cpus->len;
	*owners = (struct tmk_counter_owners){
		.evidence = evidence,
		.cache = tmk_timeline_cache_create(pages),
		.leads = tmk_array_new(u64),
	};
}

void tmk_counter_owners_deinit(struct tmk_counter_owners *owners)
{
	tmk_timeline_cache_destroy(owners->cache);
	g_array_unref(owners->leads);
}

/* The last interval that may have begun by a read, and those on either side. */
struct surroundings {
	struct tmk_run_interval before;
	struct tmk_run_interval at;
	struct tmk_run_interval after;
	u64 switched_by; /* the latest that the switch to @at can have been */
};

static bool look_around(const struct tmk_counter_owners *owners,
			enum tmk_origin origin, const struct tmk_event *e,
			struct surroundings *s)
{
	struct tmk_timeline_cursor cursor = tmk_timeline_cursor(
		&owners->evidence->timelines[origin], e->cpu, owners->cache);
	u64 error = MAX(cursor.timeline->error, TMK_ROUNDING);
	u32 index = 0;

	if (cursor.cpu)
		index = tmk_timeline_last_begun(&cursor,
						tmk_plus(e->time, error));
	if (!index)
		return false;
	s->before = tmk_timeline_at(&cursor, index - 1);
	s->at = tmk_timeline_at(&cursor, index);
	s->after = tmk_timeline_at(&cursor, index + 1);
	s->switched_by = tmk_plus(s->at.end, cursor.timeline->tick + error);
	return true;
}

/* Stamps with an error do not tell which marker is that of a read at a switch. */
static bool find_marker(const struct tmk_counter_owners *owners,
			const struct tmk_event *e, struct surroundings *s)
{
	return e->difference.at_switch &&
	       !owners->evidence->timelines[TMK_FROM_MARKERS].error &&
	       look_around(owners, TMK_FROM_MARKERS, e, s);
}

static bool began_before(const struct tmk_event *e, struct tmk_run_interval run)
{
	return tmk_plus(e->difference.since, TMK_ROUNDING) < run.begin;
}

/*
 * perf reads at a switch between the two stamps of its marker. The marker names
 * a task that was reaped before its last switch, and shows whether the group ran
 * without a break. Returns false if no marker can show that.
 */
static bool check_with_marker(struct tmk_counter_owners *owners,
			      struct tmk_row *row, const struct tmk_task **task)
{
	const struct tmk_event *e = row->event;
	const struct tmk_timeline *markers =
		&owners->evidence->timelines[TMK_FROM_MARKERS];
	struct surroundings s;
	u64 lead;

	if (!*task && e->difference.at_switch && markers->error)
		*task = tmk_find_reaped(markers, e->cpu, e->time, TMK_LEAVING);
	if (!find_marker(owners, e, &s) || s.at.flags & TMK_RUN_NO_SWITCH ||
	    e->time > s.switched_by)
		return false;
	lead = tmk_minus(s.at.end, e->time);
	if (!(s.at.flags & TMK_RUN_OPEN_END))
		g_array_append_val(owners->leads, lead);

	*task = *task ?: s.before.task;
	if (!e->difference.since || s.before.flags & TMK_RUN_NO_SWITCH)
		return false;
	if (began_before(e, s.before))
		row->cause = TMK_CAUSE_OFF_PMU;
	return true;
}

/* A late read looks like a pause after it. A marker bounds how late it was. */
static bool was_disabled(const struct tmk_counter_owners *owners,
			 const struct tmk_event *e)
{
	const u32 unbounded = TMK_RUN_NO_SWITCH | TMK_RUN_OPEN_END;
	struct surroundings s;

	if (!e->difference.pause)
		return false;
	if (!find_marker(owners, e, &s) || s.before.flags & unbounded)
		return !e->difference.may_be_stall;
	if (began_before(e, s.before))
		return true;
	return e->difference.pause >
	       tmk_minus(s.before.end, e->difference.since);
}

static bool is_within_run(const struct tmk_counter_owners *owners,
			  enum tmk_origin origin, const struct tmk_event *e,
			  const struct tmk_task *task)
{
	struct surroundings s;

	return look_around(owners, origin, e, &s) && s.at.task &&
	       s.at.task == task && e->difference.since > s.switched_by &&
	       !(s.after.flags & TMK_RUN_OPEN_BEGIN);
}

void tmk_attribute_difference(struct tmk_counter_owners *owners,
			      struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	const struct tmk_difference *d = &e->difference;
	const struct tmk_task *task = tmk_tasks_find(&owners->evidence->tasks,
						     e->sample.ids, e->time);
	bool others_may_have_run = false;
	struct tmk_candidates set;

	row->cause = d->cause;
	if (!row->cause && was_disabled(owners, e))
		row->cause = TMK_CAUSE_OFF_PMU;
	if (!row->cause && !d->follows_task) {
		/* The leader counts switches only while the group is on the PMU. */
		if (d->one_run)
			others_may_have_run =
				!check_with_marker(owners, row, &task) &&
				(d->may_hide_gap || d->may_be_stall);
		else if (!is_within_run(owners, TMK_FROM_MARKERS, e, task) &&
			 !is_within_run(owners, TMK_FROM_PERF, e, task))
			row->cause = TMK_CAUSE_SHARED;
	}
	if (!row->cause && !task)
		row->cause = TMK_CAUSE_NAMELESS;

	tmk_candidates_init(&set, TMK_BY_SAMPLE);
	tmk_candidates_add_task(&set, row->cause ? NULL : task, e->time);
	if (others_may_have_run)
		tmk_candidates_add(&set, TMK_ANY_TASK);
	tmk_decide(&set, row);
}
