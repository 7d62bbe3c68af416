// SPDX-License-Identifier: GPL-2.0-only
#include "counters/owner.h"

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
			enum tmk_origin origin, const struct tmk_difference *d,
			struct surroundings *s)
{
	struct tmk_timeline_cursor cursor = tmk_timeline_cursor(
		&owners->evidence->timelines[origin], d->cpu, owners->cache);
	u64 error = MAX(cursor.timeline->error, TMK_ROUNDING);
	u32 index = 0;

	if (cursor.cpu)
		index = tmk_timeline_last_begun(&cursor,
						tmk_plus(d->time, error));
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
			const struct tmk_difference *d, struct surroundings *s)
{
	return d->at_switch &&
	       !owners->evidence->timelines[TMK_FROM_MARKERS].error &&
	       look_around(owners, TMK_FROM_MARKERS, d, s);
}

static bool began_before(const struct tmk_difference *d,
			 struct tmk_run_interval run)
{
	return tmk_plus(d->since, TMK_ROUNDING) < run.begin;
}

/*
 * perf reads at a switch between the two stamps of its marker. The marker names
 * a task that was reaped before its last switch, and shows whether the group ran
 * without a break. Returns false if no marker can show that.
 */
static bool check_with_marker(struct tmk_counter_owners *owners,
			      struct tmk_difference *d)
{
	const struct tmk_timeline *markers =
		&owners->evidence->timelines[TMK_FROM_MARKERS];
	struct surroundings s;
	u64 lead;

	if (!d->task && d->at_switch && markers->error)
		d->task =
			tmk_find_reaped(markers, d->cpu, d->time, TMK_LEAVING);
	if (!find_marker(owners, d, &s) || s.at.flags & TMK_RUN_NO_SWITCH ||
	    d->time > s.switched_by)
		return false;
	lead = tmk_minus(s.at.end, d->time);
	if (!(s.at.flags & TMK_RUN_OPEN_END))
		g_array_append_val(owners->leads, lead);

	d->task = d->task ?: s.before.task;
	if (!d->since || s.before.flags & TMK_RUN_NO_SWITCH)
		return false;
	if (began_before(d, s.before))
		d->cause = TMK_CAUSE_OFF_PMU;
	return true;
}

/* A late read looks like a pause after it. A marker bounds how late it was. */
static bool was_disabled(const struct tmk_counter_owners *owners,
			 const struct tmk_difference *d)
{
	const u32 unbounded = TMK_RUN_NO_SWITCH | TMK_RUN_OPEN_END;
	struct surroundings s;

	if (!d->pause)
		return false;
	if (!find_marker(owners, d, &s) || s.before.flags & unbounded)
		return !d->may_be_stall;
	if (began_before(d, s.before))
		return true;
	return d->pause > tmk_minus(s.before.end, d->since);
}

static bool is_within_run(const struct tmk_counter_owners *owners,
			  enum tmk_origin origin,
			  const struct tmk_difference *d)
{
	struct surroundings s;

	return look_around(owners, origin, d, &s) && s.at.task &&
	       s.at.task == d->task && d->since > s.switched_by &&
	       !(s.after.flags & TMK_RUN_OPEN_BEGIN);
}

struct tmk_attribution tmk_counter_find_owner(struct tmk_counter_owners *owners,
					      struct tmk_difference *d)
{
	bool others_may_have_run = false;
	struct tmk_candidates set;

	owners->read_at_switch |= d->at_switch;
	owners->may_hide_gap |= d->may_hide_gap;
	if (!d->cause && was_disabled(owners, d))
		d->cause = TMK_CAUSE_OFF_PMU;
	if (!d->cause && !d->follows_task) {
		/* The leader counts switches only while the group is on the PMU. */
		if (d->one_run)
			others_may_have_run =
				!check_with_marker(owners, d) &&
				(d->may_hide_gap || d->may_be_stall);
		else if (!is_within_run(owners, TMK_FROM_MARKERS, d) &&
			 !is_within_run(owners, TMK_FROM_PERF, d))
			d->cause = TMK_CAUSE_SHARED;
	}
	if (!d->cause && !d->task)
		d->cause = TMK_CAUSE_NAMELESS;
	if (d->cause)
		d->task = NULL;

	tmk_candidates_init(&set, TMK_BY_SAMPLE);
	tmk_candidates_add_task(&set, d->task, d->time);
	if (others_may_have_run)
		tmk_candidates_add(&set, TMK_ANY_TASK);
	return tmk_decide(&set);
}

void tmk_counter_explain_owners(struct tmk_counter_owners *owners,
				struct tmk_notes *notes)
{
	GArray *leads = owners->leads;

	if (owners->read_at_switch)
		tmk_note(
			notes,
			"counters are read at perf's switch-out point, so the rest of each switch counts for the next thread");
	g_array_sort(leads, tmk_compare_u64);
	if (leads->len)
		tmk_note(notes,
			 "by %u markers, the true switch is within %" PRIu64
			 " ns of the read at the median, and %" PRIu64
			 " ns at most",
			 leads->len, g_array_index(leads, u64, leads->len / 2),
			 g_array_index(leads, u64, leads->len - 1));
	if (owners->may_hide_gap)
		tmk_note(
			notes,
			"perf ran without --running-time, so time off the PMU may go unseen");
}
