// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/attribute.h"

#include "attrib/plain.h"

static const struct tmk_owner nobody = { .pid = TMK_NO_ID, .tid = TMK_NO_ID };

void tmk_attributor_init(struct tmk_attributor *attributor,
			 const struct tmk_evidence_base *base,
			 bool wants_opinions)
{
	attributor->base = base;
	attributor->wants_opinions = wants_opinions;
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_judge_init(&attributor->judges[origin], origin);
	tmk_attributor_restart(attributor, TMK_NO_ID);
}

void tmk_attributor_deinit(struct tmk_attributor *attributor)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_judge_deinit(&attributor->judges[origin]);
}

void tmk_attributor_restart(struct tmk_attributor *attributor, u32 buffer_tid)
{
	attributor->buffer_tid = buffer_tid;
	attributor->cpu = TMK_NO_CPU;
	attributor->history = TMK_NO_CONTEXT_HISTORY;
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		attributor->judges[origin].cpu = TMK_NO_CPU;
}

static void adopt(struct tmk_event *event, struct tmk_finding finding)
{
	event->owner = finding.task ? tmk_task_owner(finding.task,
						     tmk_event_moment(event)) :
				      nobody;
	event->other_tid = finding.other ? finding.other->ids.tid : TMK_NO_ID;
	event->has &= ~(TMK_IS_CONTEXT_AHEAD | TMK_IS_CONTESTED);
	event->confidence = finding.confidence;
	event->evidence = finding.evidence;
}

static void adopt_ids(const struct tmk_tasks *tasks, struct tmk_event *event,
		      struct tmk_ids ids, enum tmk_evidence evidence)
{
	const struct tmk_task *task =
		tmk_tasks_find(tasks, ids, tmk_event_moment(event));

	adopt(event, (struct tmk_finding){ task, NULL, TMK_EXACT, evidence });
	if (!task)
		event->owner = (struct tmk_owner){ ids.pid, ids.tid, NULL };
}

static u32 opinion_of(const struct tmk_judge *judge,
		      const struct tmk_verdict *verdict,
		      const struct tmk_event *event)
{
	const struct tmk_task *task =
		tmk_judge_finding(judge, verdict, event).task;

	return task ? task->ids.tid : TMK_NO_ID;
}

static u32 opinion_of_perf(const struct tmk_track *track,
			   const struct tmk_event *event)
{
	size_t index = tmk_count_upto(track->slices, track->count,
				      sizeof(*track->slices),
				      offsetof(struct tmk_slice, begin),
				      event->time) -
		       1;
	const struct tmk_task *task = track->slices[index].task;

	return task ? task->ids.tid : TMK_NO_ID;
}

static void add_opinions(const struct tmk_attributor *attributor,
			 const struct tmk_verdict *const *verdicts, size_t i,
			 struct tmk_event *event)
{
	const struct tmk_judge *markers = &attributor->judges[TMK_FROM_MARKERS];
	const struct tmk_judge *perf = &attributor->judges[TMK_FROM_PERF];
	u32 *opinion = event->opinion;

	for (int method = 0; method < TMK_METHODS; method++)
		opinion[method] = TMK_NO_ID;
	if (event->has & TMK_HAS_CONTEXT)
		opinion[TMK_METHOD_CONTEXT] = event->context;
	if (verdicts[TMK_FROM_MARKERS])
		opinion[TMK_METHOD_MARKERS] = opinion_of(
			markers, &verdicts[TMK_FROM_MARKERS][i], event);
	if (verdicts[TMK_FROM_PERF] && event->has & TMK_HAS_BOUNDS) {
		opinion[TMK_METHOD_BRACKET] =
			opinion_of(perf, &verdicts[TMK_FROM_PERF][i], event);
		opinion[TMK_METHOD_RECORDS] =
			opinion_of_perf(&perf->track, event);
	}
}

/* Markers come first. perf's records stand in where those have a gap. */
static enum tmk_origin judge_by_time(const struct tmk_attributor *attributor,
				     const struct tmk_verdict *const *verdicts,
				     size_t i, struct tmk_event *event)
{
	enum tmk_origin best = TMK_FROM_MARKERS;
	struct tmk_finding finding = {};

	for (int origin = 0; origin < TMK_ORIGINS; origin++) {
		struct tmk_finding found;

		if (!verdicts[origin] || finding.confidence == TMK_EXACT ||
		    finding.other)
			continue;
		found = tmk_judge_finding(&attributor->judges[origin],
					  &verdicts[origin][i], event);
		if (found.confidence > finding.confidence) {
			finding = found;
			best = origin;
		}
	}
	adopt(event, finding);
	return best;
}

static bool needs_perf(const struct tmk_attributor *attributor,
		       const struct tmk_verdict *by_markers, size_t count)
{
	const struct tmk_slice *slices =
		attributor->judges[TMK_FROM_MARKERS].track.slices;

	if (!by_markers || attributor->wants_opinions)
		return true;
	for (size_t i = 0; i < count; i++)
		if (!slices[by_markers[i].turns.first].task ||
		    !slices[by_markers[i].turns.last].task)
			return true;
	return false;
}

/* Returns how many of @events it has dealt with. */
static size_t attribute_stretch(struct tmk_attributor *attributor,
				struct tmk_event *events, size_t count)
{
	const struct tmk_verdict *verdicts[TMK_ORIGINS] = {};
	const struct tmk_evidence_base *base = attributor->base;
	struct tmk_judge *judges = attributor->judges;
	struct tmk_judge *perf = &judges[TMK_FROM_PERF];
	bool may_stop = !attributor->wants_opinions;

	if (tmk_judge_select(&judges[TMK_FROM_MARKERS], base, events)) {
		verdicts[TMK_FROM_MARKERS] = tmk_judge_run(
			&judges[TMK_FROM_MARKERS], events, &count, may_stop);
		may_stop = false;
	}
	if (needs_perf(attributor, verdicts[TMK_FROM_MARKERS], count) &&
	    tmk_judge_select(perf, base, events))
		verdicts[TMK_FROM_PERF] =
			tmk_judge_run(perf, events, &count, may_stop);
	else
		perf->cpu = TMK_NO_CPU;

	for (size_t i = 0; i < count; i++) {
		struct tmk_event *event = &events[i];
		enum tmk_origin origin =
			judge_by_time(attributor, verdicts, i, event);

		if (attributor->ignores_context)
			event->has &= ~TMK_HAS_CONTEXT;
		if (event->has & TMK_IS_ONLY_CYCLES)
			adopt(event, (struct tmk_finding){});
		else if (event->has & TMK_HAS_CONTEXT)
			tmk_context_apply(
				base, &attributor->history, &judges[origin],
				verdicts[origin] ? &verdicts[origin][i] : NULL,
				event);
		else if (event->confidence != TMK_EXACT && base->sole_traced &&
			 event->source != TMK_SOURCE_SAMPLE)
			adopt(event,
			      (struct tmk_finding){ base->sole_traced, NULL,
						    TMK_EXACT, TMK_BY_BUFFER });
		if (attributor->wants_opinions)
			add_opinions(attributor, verdicts, i, event);
	}
	return count;
}

static size_t attribute_plain(struct tmk_attributor *attributor,
			      struct tmk_event *events, size_t count)
{
	struct tmk_judge *markers = &attributor->judges[TMK_FROM_MARKERS];
	struct tmk_judge *perf = &attributor->judges[TMK_FROM_PERF];
	bool by_markers = markers->cpu == events->cpu;
	size_t done;

	if (attributor->wants_opinions || attributor->avoids_fast_path ||
	    events->cpu == TMK_NO_CPU ||
	    (!by_markers && perf->cpu != events->cpu))
		return 0;
	if (attributor->ignores_context)
		for (size_t i = 0; i < count && events[i].has & TMK_HAS_CONTEXT;
		     i++)
			events[i].has &= ~TMK_HAS_CONTEXT;
	done = tmk_judge_plain(by_markers ? markers : perf, events, count);
	if (done && by_markers)
		perf->cpu = TMK_NO_CPU;
	if (done && events[done - 1].has & TMK_HAS_CONTEXT)
		attributor->history = (struct tmk_context_history){
			.context = events[done - 1].context,
		};
	return done;
}

/* The events are on one CPU. */
static void attribute_run(struct tmk_attributor *attributor,
			  struct tmk_event *events, size_t count)
{
	if (attributor->cpu != events->cpu)
		attributor->history = TMK_NO_CONTEXT_HISTORY;
	attributor->cpu = events->cpu;
	for (size_t done = 0; done < count;) {
		done += attribute_plain(attributor, events + done,
					count - done);
		if (done < count)
			done += attribute_stretch(attributor, events + done,
						  count - done);
	}
}

void tmk_attribute(struct tmk_attributor *attributor, struct tmk_event *events,
		   size_t count)
{
	const struct tmk_tasks *tasks = &attributor->base->tasks;
	struct tmk_ids buffer = { TMK_NO_ID, attributor->buffer_tid };

	for (size_t i = 0, run; i < count; i += run) {
		struct tmk_event *event = &events[i];
		struct tmk_ids own = { event->owner.pid, event->owner.tid };

		run = 1;
		if (event->has & TMK_HAS_IDS) {
			adopt_ids(tasks, event, own, TMK_BY_SAMPLE);
		} else if (buffer.tid != TMK_NO_ID &&
			   !(event->has & TMK_IS_ONLY_CYCLES)) {
			adopt_ids(tasks, event, buffer, TMK_BY_BUFFER);
		} else {
			/* A source of trace gives one CPU's events at a time. */
			if (event->source != TMK_SOURCE_SAMPLE &&
			    buffer.tid == TMK_NO_ID)
				run = count - i;
			attribute_run(attributor, event, run);
			continue;
		}
		memset(event->opinion, 0xff, sizeof(event->opinion));
	}
}

bool tmk_attributor_may_pause(const struct tmk_attributor *attributor,
			      const struct tmk_event *event)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++) {
		const struct tmk_judge *judge = &attributor->judges[origin];

		if (tmk_timeline_of(&attributor->base->timelines[origin],
				    event->cpu))
			return !attributor->wants_opinions &&
			       judge->cpu == event->cpu &&
			       tmk_judge_is_timed(judge, event);
	}
	return true;
}
