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
#define MAX_INTERVALS_SEARCHED 64

/* What a thread other than the leader became by its exec, if anything. */
static const struct tmk_task *heir_of(const struct tmk_tasks *tasks,
				      const struct tmk_task *task)
{
	const struct tmk_task *heir;

	if (!task || task->ids.tid == task->ids.pid || task->exited)
		return NULL;
	heir = tmk_tasks_takeover(tasks, task->ids.pid, task->born);
	return heir && tmk_may_have_become(task, heir) ? heir : NULL;
}

static struct tmk_owner owner_of(const struct tmk_tasks *tasks, u32 context,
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

/* Whether the exec that made @heir may have been under way at @event. */
static bool may_be_in_exec(const struct tmk_tasks *tasks,
			   const struct tmk_task *heir,
			   const struct tmk_event *event)
{
	u64 time = tmk_event_moment(event);

	if (time >= tmk_surely_born(tasks, heir))
		return false;
	if (event->mode != TMK_MODE_KERNEL)
		return tmk_plus(time, tasks->stamp_error) >= heir->born;
	return tmk_plus(event->latest, tasks->stamp_error) >=
	       heir->earlier->exit_time;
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
	if (heir && may_be_in_exec(tasks, heir, event))
		return time < heir->born ? heir : task;
	heir = task ? heir_of(tasks, task->earlier) : NULL;
	if (heir &&
	    (!heir->exited ||
	     event->earliest <= tmk_plus(heir->exit_time, tasks->stamp_error)))
		return heir;
	return NULL;
}

/* Whether the event can be in a run whose task has since changed its tid. */
static bool may_be_stale(const struct tmk_cpu_evidence *cpu,
			 struct tmk_candidate_range range, u32 context)
{
	u32 first = MAX(1, tmk_minus(range.last, MAX_INTERVALS_SEARCHED));

	for (u32 i = MAX(first, range.first); i <= range.last; i++) {
		struct tmk_run_interval interval = tmk_interval(cpu, i);
		const struct tmk_task *before = tmk_interval(cpu, i - 1).task;

		if (interval.flags & TMK_RUN_NO_SWITCH && interval.task &&
		    before && before->ids.tid == context &&
		    before->ids.pid == interval.task->ids.pid)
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

static struct tmk_candidates either(struct tmk_owner likely, u32 rival)
{
	struct tmk_candidates set = tmk_only(likely, TMK_BY_CONTEXT);

	tmk_add_rival(&set, rival);
	return set;
}

static struct tmk_candidates
without_timeline(const struct tmk_evidence_base *base,
		 const struct tmk_context_history *history, u8 zones,
		 struct tmk_owner named, const struct tmk_event *event)
{
	/* The address itself may show that a switch is under way. */
	bool switching = zones & TMK_ZONE_CONTEXT_AHEAD &&
			 !(zones & TMK_ZONE_BODY);
	const struct tmk_task *rival = exec_rival(&base->tasks, event);
	u32 previous = history->is_recent ? history->previous : TMK_NO_ID;

	if (switching && previous != TMK_NO_ID)
		return either(owner_of(&base->tasks, previous,
				       tmk_event_moment(event)),
			      named.tid);
	if (switching || (zones & TMK_ZONE_CONTEXT_AHEAD && history->is_recent))
		return either(named, previous);
	return rival ? either(named, rival->ids.tid) :
		       tmk_only(named, TMK_BY_CONTEXT);
}

/* An interval that the event can be in, and after which @tid may be switched in. */
struct predecessor {
	bool exists;
	u32 tid; /* may be TMK_NO_ID */
	bool ends_disturbed;
};

static struct predecessor find_predecessor(const struct tmk_cpu_evidence *cpu,
					   struct tmk_candidate_range range,
					   const struct tmk_event *event,
					   u32 tid)
{
	u32 first =
		MAX(range.first, tmk_minus(range.last, MAX_INTERVALS_SEARCHED));

	for (u32 i = range.last + 1; i-- > first;) {
		const struct tmk_task *task = tmk_interval(cpu, i).task;
		struct tmk_run_interval next = tmk_interval(cpu, i + 1);

		if (tmk_cpu_skips(cpu, i))
			continue;
		if (!task ||
		    (next.begin <= tmk_plus(event->latest, cpu->error) &&
		     (!next.task || next.task->ids.tid == tid) &&
		     task->ids.tid != tid))
			return (struct predecessor){
				true, task ? task->ids.tid : TMK_NO_ID,
				next.flags & TMK_RUN_DISTURBED
			};
	}
	return (struct predecessor){};
}

static void with_timeline(const struct tmk_matcher *matcher,
			  const struct tmk_match *match, u8 zones,
			  struct tmk_owner named, const struct tmk_event *event,
			  struct tmk_candidates *set)
{
	struct predecessor old =
		find_predecessor(&matcher->cpu, match->range, event, named.tid);
	bool agrees = set->likely.tid == named.tid;
	bool single = tmk_is_single(set);

	if (old.ends_disturbed && zones & (TMK_ZONE_STRAY | TMK_ZONE_TRACER))
		zones |= TMK_ZONE_CONTEXT_AHEAD;

	if (old.exists && single && !agrees && may_be_ahead(event)) {
		set->context_ahead = true;
	} else if (single && agrees) {
		set->evidence = TMK_BY_CONTEXT;
	} else if (single && matcher->origin == TMK_FROM_MARKERS) {
		/* Both kinds of evidence are reliable, so a premise has failed. */
		tmk_add_rival(set, named.tid);
		set->contested = true;
	} else if (single && may_be_ahead(event)) {
		/* Either a record is missing, or the context is ahead. */
		*set = either(named, set->likely.tid);
	} else if (!old.exists || !(zones & TMK_ZONE_CONTEXT_AHEAD)) {
		*set = tmk_only(named, TMK_BY_CONTEXT);
	} else if (set->likely.tid == old.tid) {
		tmk_add_rival(set, named.tid);
		set->context_ahead = true;
	} else {
		*set = either(named, old.tid);
	}
}

void tmk_context_narrow(const struct tmk_evidence_base *base,
			struct tmk_context_history *history,
			const struct tmk_matcher *matcher,
			const struct tmk_match *match,
			const struct tmk_event *event,
			struct tmk_candidates *set)
{
	u8 zones = TMK_ZONE_BODY;
	struct tmk_owner named;

	remember(history, event);
	if (tmk_is_single(set) && set->likely.tid == event->context) {
		history->is_recent = false;
		set->evidence = TMK_BY_CONTEXT;
		return;
	}

	named = owner_of(&base->tasks, event->context, tmk_event_moment(event));
	if (may_be_ahead(event))
		zones = tmk_event_zones(&base->rule, event);
	if (!tmk_names_any(set))
		*set = without_timeline(base, history, zones, named, event);
	else if (!may_be_stale(&matcher->cpu, match->range, event->context))
		with_timeline(matcher, match, zones, named, event, set);
}
