// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/attribute.h"

#include "attrib/fast_path.h"

void tmk_attributor_init(struct tmk_attributor *attributor,
			 const struct tmk_evidence_base *base,
			 bool wants_methods)
{
	attributor->base = base;
	attributor->wants_methods = wants_methods;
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

static struct tmk_candidates
candidates_in(const struct tmk_attributor *attributor, struct matches matches,
	      enum tmk_origin origin, const struct tmk_event *event)
{
	if (!matches.by[origin])
		return TMK_ANYONE;
	return tmk_matcher_candidates(&attributor->matchers[origin],
				      matches.by[origin], event);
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
		candidates_in(attributor, matches, TMK_FROM_MARKERS, event)
			.likely.tid;
	if (!matches.by[TMK_FROM_PERF] || !(event->has & TMK_HAS_BOUNDS))
		return;
	tids[TMK_METHOD_BRACKET] =
		candidates_in(attributor, matches, TMK_FROM_PERF, event)
			.likely.tid;
	tids[TMK_METHOD_RECORDS] = tid_as_perf(
		&attributor->matchers[TMK_FROM_PERF].cpu, event->time);
}

/* The other timeline stands in where the preferred one has a gap. */
static enum tmk_origin
narrow_by_timelines(const struct tmk_attributor *attributor,
		    struct matches matches, const struct tmk_event *event,
		    struct tmk_candidates *set)
{
	enum tmk_origin preferred = attributor->base->preferred;
	enum tmk_origin fallback = tmk_fallback(attributor->base);
	struct tmk_candidates other;

	*set = candidates_in(attributor, matches, preferred, event);
	if (tmk_names_any(set) && !set->is_open)
		return preferred;
	other = candidates_in(attributor, matches, fallback, event);
	if (tmk_names_any(set) && !tmk_is_single(&other))
		return preferred;
	*set = other;
	return fallback;
}

static struct tmk_candidates find_candidates(struct tmk_attributor *attributor,
					     struct matches matches,
					     const struct tmk_event *event)
{
	const struct tmk_evidence_base *base = attributor->base;
	struct tmk_candidates set;
	enum tmk_origin origin;

	if (event->has & TMK_IS_ONLY_CYCLES)
		return TMK_ANYONE;
	origin = narrow_by_timelines(attributor, matches, event, &set);
	if (event->has & TMK_HAS_CONTEXT)
		tmk_context_narrow(base, &attributor->history,
				   &attributor->matchers[origin],
				   matches.by[origin], event, &set);
	else if (!tmk_is_single(&set) && base->sole_traced &&
		 event->source != TMK_SOURCE_SAMPLE)
		set = tmk_only_task(base->sole_traced, tmk_event_moment(event),
				    TMK_BY_BUFFER);
	return set;
}

static bool needs_fallback(const struct tmk_attributor *attributor,
			   const struct tmk_match *matches, size_t count)
{
	const struct tmk_cpu_evidence *cpu =
		&attributor->matchers[attributor->base->preferred].cpu;

	if (!matches || attributor->wants_methods)
		return true;
	for (size_t i = 0; i < count; i++)
		if (!tmk_interval(cpu, matches[i].range.first).task ||
		    !tmk_interval(cpu, matches[i].range.last).task)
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

	if (tmk_matcher_select(first, base, events))
		by_first = tmk_matcher_run(first, events, &count, may_stop);
	if (needs_fallback(attributor, by_first, count) &&
	    tmk_matcher_select(second, base, events))
		by_second = tmk_matcher_run(second, events, &count,
					    may_stop && !by_first);
	else
		second->selected = TMK_NO_CPU;

	for (size_t i = 0; i < count; i++) {
		struct matches matches = {};
		struct tmk_candidates set;

		matches.by[first->origin] = by_first ? &by_first[i] : NULL;
		matches.by[second->origin] = by_second ? &by_second[i] : NULL;
		set = find_candidates(attributor, matches, &events[i]);
		rows[i].event = &events[i];
		rows[i].who = tmk_decide(&set);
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
	struct tmk_candidates set = tmk_only(
		task ? tmk_task_owner(task, time) : unlisted, evidence);

	row->event = event;
	row->who = tmk_decide(&set);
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
