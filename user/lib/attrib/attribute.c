// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/attribute.h"

/* A range is listed in full for an intersection if it has no more intervals than this. */
#define MAX_LISTED 256

void tmk_attributor_init(struct tmk_attributor *attributor,
			 const struct tmk_evidence_base *base)
{
	attributor->base = base;
	attributor->wants_methods = false;
	attributor->avoids_fast_path = false;
	attributor->all_candidates = NULL;
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_matcher_init(&attributor->matchers[origin], origin);
	tmk_attributor_restart(attributor, TMK_NO_ID);
}

void tmk_attributor_deinit(struct tmk_attributor *attributor)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_matcher_deinit(&attributor->matchers[origin]);
}

void tmk_attributor_restart(struct tmk_attributor *attributor, u32 buffer_tid)
{
	attributor->buffer_tid = buffer_tid;
	attributor->cpu = TMK_NO_CPU;
	attributor->history = TMK_NO_CONTEXT_HISTORY;
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		attributor->matchers[origin].selected = TMK_NO_CPU;
}

/* What the two timelines say of one event. Either may be NULL. */
struct matches {
	const struct tmk_match *by[TMK_ORIGINS];
};

static u32 likeliest_in(const struct tmk_attributor *attributor,
			struct matches matches, enum tmk_origin origin,
			const struct tmk_event *event)
{
	struct tmk_candidates set;

	tmk_matcher_candidates(&attributor->matchers[origin],
			       matches.by[origin], event, 0, &set);
	return tmk_likeliest_tid(&set);
}

/* perf changes the owner at each switch-out record. */
static u32 tid_as_perf(const struct tmk_cpu_evidence *cpu, u64 time)
{
	const struct tmk_task *task =
		tmk_interval(cpu, tmk_cpu_last_begun(cpu, time)).task;

	return task ? task->ids.tid : TMK_NO_ID;
}

static void compare_methods(const struct tmk_attributor *attributor,
			    struct matches matches, struct tmk_row *row)
{
	const struct tmk_event *event = row->event;
	u32 *tids = row->by_method;

	memset(tids, 0xff, sizeof(row->by_method));
	if (event->has & TMK_HAS_CONTEXT)
		tids[TMK_METHOD_CONTEXT] = event->context;
	tids[TMK_METHOD_MARKERS] =
		likeliest_in(attributor, matches, TMK_FROM_MARKERS, event);
	if (!matches.by[TMK_FROM_PERF] || !(event->has & TMK_HAS_BOUNDS))
		return;
	tids[TMK_METHOD_BRACKET] =
		likeliest_in(attributor, matches, TMK_FROM_PERF, event);
	tids[TMK_METHOD_RECORDS] = tid_as_perf(
		&attributor->matchers[TMK_FROM_PERF].cpu, event->time);
}

static bool ends_in_gap(const struct tmk_cpu_evidence *cpu,
			const struct tmk_match *match)
{
	return !tmk_interval(cpu, match->range.first).task ||
	       !tmk_interval(cpu, match->range.last).task;
}

/*
 * Fills @set from the preferred timeline, and from the other where that has a gap.
 * Returns the timeline that narrowed it last.
 */
static enum tmk_origin
narrow_by_timelines(const struct tmk_attributor *attributor,
		    struct matches matches, const struct tmk_event *event,
		    u32 reach, struct tmk_candidates *set)
{
	enum tmk_origin preferred = attributor->base->preferred;
	enum tmk_origin fallback = tmk_fallback(attributor->base);
	const struct tmk_matcher *matcher = &attributor->matchers[preferred];
	const struct tmk_match *match = matches.by[preferred];
	struct tmk_candidates other;
	u32 likely;

	if (!match) {
		tmk_matcher_candidates(&attributor->matchers[fallback],
				       matches.by[fallback], event, reach, set);
		return fallback;
	}
	tmk_matcher_candidates(matcher, match, event, reach, set);
	if (!set->is_open || !matches.by[fallback] ||
	    !ends_in_gap(&matcher->cpu, match))
		return preferred;
	tmk_matcher_candidates(&attributor->matchers[fallback],
			       matches.by[fallback], event, reach, &other);
	likely = tmk_likeliest_tid(set);
	if (likely != TMK_NO_ID && other.is_open)
		return preferred;
	tmk_candidates_intersect(set, &other);
	if (likely != TMK_NO_ID)
		tmk_candidates_prefer(set, likely);
	return fallback;
}

static void narrow_to_task(const struct tmk_task *task,
			   const struct tmk_event *event,
			   struct tmk_candidates *set)
{
	struct tmk_candidates only;

	tmk_candidates_init(&only, TMK_BY_BUFFER);
	tmk_candidates_add_task(&only, task, tmk_event_moment(event));
	tmk_candidates_intersect(set, &only);
}

/* A row names only two tasks, so the rest are listed only for an intersection. */
static u32 reach_for(const struct tmk_attributor *attributor,
		     struct matches matches, const struct tmk_event *event)
{
	bool has_both = matches.by[TMK_FROM_MARKERS] &&
			matches.by[TMK_FROM_PERF];

	if (attributor->all_candidates)
		return UINT32_MAX;
	return has_both || event->has & TMK_HAS_CONTEXT ? MAX_LISTED : 0;
}

static void find_candidates(struct tmk_attributor *attributor,
			    struct matches matches,
			    const struct tmk_event *event,
			    struct tmk_candidates *set)
{
	const struct tmk_evidence_base *base = attributor->base;
	enum tmk_origin origin;

	if (event->has & TMK_IS_ONLY_CYCLES) {
		tmk_candidates_init(set, TMK_BY_NOTHING);
		tmk_candidates_add(set, TMK_ANY_TASK);
		return;
	}
	origin = narrow_by_timelines(attributor, matches, event,
				     reach_for(attributor, matches, event),
				     set);
	if (event->has & TMK_HAS_CONTEXT)
		tmk_context_narrow(base, &attributor->history,
				   &attributor->matchers[origin],
				   matches.by[origin], event, set);
	else if (!tmk_is_single(set) && base->sole_traced &&
		 event->source != TMK_SOURCE_SAMPLE)
		narrow_to_task(base->sole_traced, event, set);
	if (tmk_is_single(set) && tmk_is_user_code(event))
		tmk_candidates_exclude(set, TMK_IDLE_TID);
}

static bool needs_fallback(const struct tmk_attributor *attributor,
			   const struct tmk_match *matches, size_t count)
{
	const struct tmk_cpu_evidence *cpu =
		&attributor->matchers[attributor->base->preferred].cpu;

	if (!matches || attributor->wants_methods)
		return true;
	for (size_t i = 0; i < count; i++)
		if (ends_in_gap(cpu, &matches[i]))
			return true;
	return false;
}

/* Returns how many of @events it has dealt with. */
static size_t attribute_fully(struct tmk_attributor *attributor,
			      const struct tmk_event *events, size_t count,
			      struct tmk_row *rows)
{
	const struct tmk_evidence_base *base = attributor->base;
	struct tmk_matcher *first = &attributor->matchers[base->preferred];
	struct tmk_matcher *second = &attributor->matchers[tmk_fallback(base)];
	const struct tmk_match *by_first = NULL, *by_second = NULL;
	bool may_stop = !attributor->wants_methods;
	struct tmk_candidates own, *set = attributor->all_candidates ?: &own;

	if (tmk_matcher_select(first, base, events))
		by_first = tmk_matcher_match(first, events, &count, may_stop);
	if (needs_fallback(attributor, by_first, count) &&
	    tmk_matcher_select(second, base, events))
		by_second = tmk_matcher_match(second, events, &count,
					      may_stop && !by_first);
	else
		second->selected = TMK_NO_CPU;

	for (size_t i = 0; i < count; i++) {
		struct matches matches = {};

		matches.by[first->origin] = by_first ? &by_first[i] : NULL;
		matches.by[second->origin] = by_second ? &by_second[i] : NULL;
		find_candidates(attributor, matches, &events[i], set);
		rows[i].event = &events[i];
		tmk_decide(set, &rows[i]);
		if (attributor->wants_methods)
			compare_methods(attributor, matches, &rows[i]);
	}
	return count;
}

static size_t attribute_fast(struct tmk_attributor *attributor,
			     const struct tmk_event *events, size_t count,
			     struct tmk_row *rows)
{
	const struct tmk_evidence_base *base = attributor->base;
	struct tmk_matcher *first = &attributor->matchers[base->preferred];
	struct tmk_matcher *second = &attributor->matchers[tmk_fallback(base)];
	bool by_first = first->selected == events->cpu;
	size_t done;

	if (attributor->wants_methods || attributor->avoids_fast_path ||
	    events->cpu == TMK_NO_CPU ||
	    (!by_first && second->selected != events->cpu))
		return 0;
	done = tmk_fast_path(by_first ? first : second, events, count, rows);
	if (done && by_first)
		second->selected = TMK_NO_CPU;
	if (done && events[done - 1].has & TMK_HAS_CONTEXT)
		attributor->history = (struct tmk_context_history){
			.context = events[done - 1].context,
		};
	return done;
}

static void attribute_on_cpu(struct tmk_attributor *attributor,
			     const struct tmk_event *events, size_t count,
			     struct tmk_row *rows)
{
	if (attributor->cpu != events->cpu)
		attributor->history = TMK_NO_CONTEXT_HISTORY;
	attributor->cpu = events->cpu;

	for (size_t done = 0; done < count;) {
		done += attribute_fast(attributor, events + done, count - done,
				       rows + done);
		if (done < count)
			done += attribute_fully(attributor, events + done,
						count - done, rows + done);
	}
}

/* The kernel gave these ids, for a sample or for a buffer of one thread. */
static void attribute_by_ids(const struct tmk_tasks *tasks,
			     const struct tmk_event *event, struct tmk_ids ids,
			     enum tmk_evidence evidence, struct tmk_row *row)
{
	u64 time = tmk_event_moment(event);
	const struct tmk_task *task = tmk_tasks_find(tasks, ids, time);
	struct tmk_owner unlisted = { ids.pid, ids.tid, NULL };

	row->event = event;
	tmk_decide_only(task ? tmk_task_owner(task, time) : unlisted, evidence,
			row, 1);
	memset(row->by_method, 0xff, sizeof(row->by_method));
}

void tmk_attribute(struct tmk_attributor *attributor,
		   const struct tmk_event *events, size_t count,
		   struct tmk_row *rows)
{
	const struct tmk_tasks *tasks = &attributor->base->tasks;
	struct tmk_ids buffer = { TMK_NO_ID, attributor->buffer_tid };

	if (count && events->source != TMK_SOURCE_SAMPLE &&
	    buffer.tid == TMK_NO_ID) {
		attribute_on_cpu(attributor, events, count, rows);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const struct tmk_event *event = &events[i];

		if (event->has & TMK_HAS_IDS)
			attribute_by_ids(tasks, event, event->sample.ids,
					 TMK_BY_SAMPLE, &rows[i]);
		else if (buffer.tid != TMK_NO_ID &&
			 !(event->has & TMK_IS_ONLY_CYCLES))
			attribute_by_ids(tasks, event, buffer, TMK_BY_BUFFER,
					 &rows[i]);
		else
			attribute_on_cpu(attributor, event, 1, &rows[i]);
	}
}

void tmk_attributor_peek(const struct tmk_attributor *attributor,
			 const struct tmk_event *event,
			 struct tmk_candidates *set)
{
	struct tmk_attributor copy = *attributor;
	struct tmk_row row;

	tmk_candidates_init(set, TMK_BY_NOTHING);
	copy.all_candidates = set;
	tmk_attribute(&copy, event, 1, &row);
	/* The fast path, and ids from the kernel, leave one task and build no set. */
	if (!set->count)
		tmk_candidates_add(set, row.who.owner);
}

/* For an owner that no timeline gave. */
static u64 named_until(const struct tmk_tasks *tasks, const struct tmk_row *row)
{
	struct tmk_ids ids = { row->who.owner.pid, row->who.owner.tid };
	u64 time = tmk_event_moment(row->event);
	const struct tmk_task *task = tmk_tasks_find(tasks, ids, time);

	if (ids.tid == TMK_NO_ID)
		return TMK_TIME_MAX;
	return task && !tasks->has_takeovers ? tmk_task_same_until(task, time) :
					       0;
}

bool tmk_attributor_holds(const struct tmk_attributor *attributor,
			  const struct tmk_row *last, u64 *until)
{
	const struct tmk_evidence_base *base = attributor->base;
	const struct tmk_event *event = last->event;
	enum tmk_origin origin = tmk_origin_for(base, event->cpu);
	const struct tmk_matcher *matcher = &attributor->matchers[origin];

	*until = 0;
	if (attributor->buffer_tid != TMK_NO_ID ||
	    !tmk_timeline_of(&base->timelines[origin], event->cpu)) {
		*until = named_until(&base->tasks, last);
		return tmk_row_confidence(last) != TMK_AMBIGUOUS;
	}
	if (matcher->selected == event->cpu &&
	    tmk_is_tied_until(matcher, event, until))
		return true;
	/* All user code is in one zone, and a context needs no zone without a time. */
	return tmk_row_confidence(last) == TMK_EXACT &&
	       (event->mode == TMK_MODE_USER ||
		(last->who.evidence == TMK_BY_CONTEXT && !event->time));
}

bool tmk_attributor_sure_run(const struct tmk_attributor *attributor, u64 time,
			     struct tmk_sure_run *run)
{
	const struct tmk_matcher *matcher =
		&attributor->matchers[tmk_origin_for(attributor->base,
						     attributor->cpu)];

	return attributor->cpu != TMK_NO_CPU &&
	       matcher->selected == attributor->cpu &&
	       tmk_sure_run_of(matcher, time, run);
}

bool tmk_attributor_may_pause(const struct tmk_attributor *attributor,
			      const struct tmk_event *event)
{
	enum tmk_origin origin = tmk_origin_for(attributor->base, event->cpu);
	const struct tmk_matcher *matcher = &attributor->matchers[origin];

	if (!tmk_timeline_of(&attributor->base->timelines[origin], event->cpu))
		return true;
	return !attributor->wants_methods && matcher->selected == event->cpu &&
	       tmk_is_placed_by_time(matcher, event);
}
