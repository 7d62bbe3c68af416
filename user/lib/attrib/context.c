// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/context.h"

/*
 * With nothing but contexts to go by, kernel code is doubted after a change
 * for this long and this many events: far more than __switch_to() takes. Where
 * a chunk begins, a change may just have gone by.
 */
#define DOUBT_NS 10000
#define DOUBT_EVENTS 2
#define DOUBT_EVENTS_WITHOUT_TIME 32
#define MAX_SLICES_SEARCHED 64

/* What a thread other than the leader became by its exec, if anything. */
static const struct tmk_task *heir_of(const struct tmk_tasks *tasks,
				      const struct tmk_task *task)
{
	if (!task || task->ids.tid == task->ids.pid || task->exited)
		return NULL;
	return tmk_tasks_takeover(tasks, task->ids.pid, task->born);
}

struct tmk_owner tmk_context_owner(const struct tmk_tasks *tasks, u32 context,
				   u64 time)
{
	const struct tmk_task *task, *heir;

	task = tmk_tasks_find(tasks, (struct tmk_ids){ TMK_NO_ID, context },
			      time);
	if (!task)
		return (struct tmk_owner){ .pid = TMK_NO_ID, .tid = context };
	/* An exec changes the thread's tid, but not the register. */
	heir = heir_of(tasks, task);
	return tmk_task_owner(heir && heir->born <= time ? heir : task, time);
}

/*
 * Another task that an exec may have left with this context. Tids are exchanged
 * at some time after the leader's exit, and the register keeps the old one until
 * the next switch, even if that tid has been reused by then.
 */
static const struct tmk_task *exec_rival(const struct tmk_tasks *tasks,
					 const struct tmk_event *event)
{
	const struct tmk_ids ids = { TMK_NO_ID, event->context };
	u64 time = tmk_event_moment(event);
	const struct tmk_task *task, *heir;

	task = tasks->has_takeovers ? tmk_tasks_find(tasks, ids, time) : NULL;
	heir = heir_of(tasks, task);
	if (heir && event->mode == TMK_MODE_KERNEL && time < heir->born &&
	    event->latest >= heir->earlier->exit_time)
		return heir;
	heir = task ? heir_of(tasks, task->earlier) : NULL;
	if (heir && (!heir->exited || event->earliest <= heir->exit_time))
		return heir;
	return NULL;
}

/* Whether the event can be in a turn whose task has since changed its tid. */
static bool may_be_stale(const struct tmk_track *track, struct tmk_turns turns,
			 u32 context)
{
	u32 first = MAX(1, tmk_minus(turns.last, MAX_SLICES_SEARCHED));

	for (u32 i = MAX(first, turns.first); i <= turns.last; i++) {
		const struct tmk_slice *slice = &track->slices[i];
		const struct tmk_task *before = slice[-1].task;

		if (slice->flags & TMK_SLICE_NO_SWITCH && slice->task &&
		    before && before->ids.tid == context &&
		    before->ids.pid == slice->task->ids.pid)
			return true;
	}
	return false;
}

static bool may_be_ahead(const struct tmk_event *event)
{
	return (event->mode == TMK_MODE_KERNEL ||
		event->mode == TMK_MODE_FIRMWARE) &&
	       !(event->has & TMK_IS_CONTEXT_CURRENT);
}

static void remember(struct tmk_context_history *history,
		     const struct tmk_event *event)
{
	bool timed = event->time;

	if (history->context != event->context)
		*history = (struct tmk_context_history){
			.context = event->context,
			.previous = history->context,
			.is_recent = true,
			.changed = event->latest,
		};
	history->events_since++;
	if (!may_be_ahead(event) ||
	    (timed ? history->events_since > DOUBT_EVENTS &&
			     event->earliest >
				     tmk_plus(history->changed, DOUBT_NS) :
		     history->events_since > DOUBT_EVENTS_WITHOUT_TIME))
		history->is_recent = false;
}

static void settle(struct tmk_event *event, struct tmk_owner owner,
		   enum tmk_confidence confidence, u32 other_tid)
{
	event->owner = owner;
	event->confidence = confidence;
	event->evidence = TMK_BY_CONTEXT;
	event->other_tid = other_tid;
}

static void apply_alone(const struct tmk_evidence_base *base,
			const struct tmk_context_history *history, u8 zones,
			struct tmk_owner named, struct tmk_event *event)
{
	/* The address itself may show that a switch is under way. */
	bool switching = zones & TMK_ZONE_CONTEXT_AHEAD &&
			 !(zones & TMK_ZONE_BODY);
	const struct tmk_task *rival = exec_rival(&base->tasks, event);
	u32 previous = history->is_recent ? history->previous : TMK_NO_ID;

	if (switching && previous != TMK_NO_ID)
		settle(event,
		       tmk_context_owner(&base->tasks, previous,
					 tmk_event_moment(event)),
		       TMK_AMBIGUOUS, named.tid);
	else if (switching ||
		 (zones & TMK_ZONE_CONTEXT_AHEAD && history->is_recent))
		settle(event, named, TMK_AMBIGUOUS, previous);
	else if (rival)
		settle(event, named, TMK_AMBIGUOUS, rival->ids.tid);
	else
		settle(event, named, TMK_EXACT, TMK_NO_ID);
}

/* A slice that the event can be in, and after which @tid may be switched in. */
static const struct tmk_slice *find_predecessor(const struct tmk_track *track,
						struct tmk_turns turns,
						const struct tmk_event *event,
						u32 tid)
{
	u32 first =
		MAX(turns.first, tmk_minus(turns.last, MAX_SLICES_SEARCHED));

	for (u32 i = turns.last + 1; i-- > first;) {
		const struct tmk_slice *slice = &track->slices[i];
		const struct tmk_task *next = slice[1].task;

		if (tmk_track_skips(track, i))
			continue;
		if (!slice->task ||
		    (slice[1].begin <=
			     tmk_plus(event->latest, track->rounding) &&
		     (!next || next->ids.tid == tid) &&
		     slice->task->ids.tid != tid))
			return slice;
	}
	return NULL;
}

static void apply_with_timeline(const struct tmk_judge *judge,
				const struct tmk_verdict *verdict, u8 zones,
				struct tmk_owner named, struct tmk_event *event)
{
	const struct tmk_slice *old = find_predecessor(
		&judge->track, verdict->turns, event, named.tid);
	bool agrees = event->owner.tid == named.tid;
	bool sure = event->confidence == TMK_EXACT;

	if (old && zones & TMK_ZONE_STRAY && old[1].flags & TMK_SLICE_DISTURBED)
		zones |= TMK_ZONE_CONTEXT_AHEAD;

	if (old && sure && !agrees && may_be_ahead(event)) {
		event->has |= TMK_IS_CONTEXT_AHEAD;
	} else if (sure && agrees) {
		event->evidence = TMK_BY_CONTEXT;
	} else if (sure && judge->origin == TMK_FROM_MARKERS) {
		/* Neither is ever wrong, so something is amiss. */
		event->confidence = TMK_AMBIGUOUS;
		event->other_tid = named.tid;
		event->has |= TMK_IS_CONTESTED;
	} else if (sure && may_be_ahead(event)) {
		/* Either a record is missing, or the context is ahead. */
		settle(event, named, TMK_AMBIGUOUS, event->owner.tid);
	} else if (!old || !(zones & TMK_ZONE_CONTEXT_AHEAD)) {
		settle(event, named, TMK_EXACT, TMK_NO_ID);
	} else if (old->task && event->owner.tid == old->task->ids.tid) {
		event->other_tid = named.tid;
		event->has |= TMK_IS_CONTEXT_AHEAD;
	} else {
		settle(event, named, TMK_AMBIGUOUS,
		       old->task ? old->task->ids.tid : TMK_NO_ID);
	}
}

void tmk_context_apply(const struct tmk_evidence_base *base,
		       struct tmk_context_history *history,
		       const struct tmk_judge *judge,
		       const struct tmk_verdict *verdict,
		       struct tmk_event *event)
{
	struct tmk_owner named;
	u8 zones = TMK_ZONE_BODY;

	remember(history, event);
	if (event->confidence == TMK_EXACT &&
	    event->owner.tid == event->context) {
		history->is_recent = false;
		event->evidence = TMK_BY_CONTEXT;
		return;
	}
	named = tmk_context_owner(&base->tasks, event->context,
				  tmk_event_moment(event));
	if (may_be_ahead(event))
		zones = tmk_event_zones(&base->rule, event);
	if (event->confidence == TMK_UNKNOWN)
		apply_alone(base, history, zones, named, event);
	else if (!may_be_stale(&judge->track, verdict->turns, event->context))
		apply_with_timeline(judge, verdict, zones, named, event);
}
