// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/context.h"

/*
 * Without a timeline, kernel code is ambiguous for this long and for this many events
 * after the context changes, which is far more than __switch_to() takes. The start of
 * a chunk counts as a change, since one may just have happened.
 */
#define DOUBT_NS 10000
#define DOUBT_EVENTS 2
#define DOUBT_EVENTS_WITHOUT_TIME 32
#define MAX_INTERVALS_SEARCHED 64

/* A thread that calls exec takes its leader's tid. Returns the task that @task so became. */
static const struct tmk_task *after_exec(const struct tmk_tasks *tasks,
					 const struct tmk_task *task)
{
	const struct tmk_task *execed;

	if (!task || task->ids.tid == task->ids.pid || task->exited)
		return NULL;
	/* A thread from before the recording is as old as its leader. */
	execed = tmk_tasks_takeover(tasks, task->ids.pid,
				    tmk_plus(task->born, 1));
	return execed && tmk_may_have_become(task, execed) ? execed : NULL;
}

static struct tmk_owner owner_of(const struct tmk_tasks *tasks, u32 context,
				 u64 time)
{
	const struct tmk_task *task, *execed;

	task = tmk_tasks_find(tasks, (struct tmk_ids){ TMK_NO_ID, context },
			      time);
	if (!task)
		return (struct tmk_owner){ .pid = TMK_NO_ID, .tid = context };
	/* An exec changes the thread's tid, but not the register. */
	execed = after_exec(tasks, task);
	return tmk_task_owner(execed && execed->born <= time ? execed : task,
			      time);
}

/* Whether the exec that made @execed may have been under way at @event. */
static bool may_be_in_exec(const struct tmk_tasks *tasks,
			   const struct tmk_task *execed,
			   const struct tmk_event *event)
{
	u64 time = tmk_event_moment(event);

	if (time >= tmk_surely_born(tasks, execed))
		return false;
	if (event->mode != TMK_MODE_KERNEL)
		return tmk_plus(time, tasks->stamp_error) >= execed->born;
	return tmk_plus(event->latest, tasks->stamp_error) >=
	       execed->earlier->exit_time;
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
	const struct tmk_task *task, *execed;

	task = tasks->has_takeovers ? tmk_tasks_find(tasks, ids, time) : NULL;
	execed = after_exec(tasks, task);
	if (execed && may_be_in_exec(tasks, execed, event))
		return time < execed->born ? execed : task;
	execed = task ? after_exec(tasks, task->earlier) : NULL;
	if (execed && (!execed->exited ||
		       event->earliest <=
			       tmk_plus(execed->exit_time, tasks->stamp_error)))
		return execed;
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

static struct tmk_owner owner_or_any(const struct tmk_tasks *tasks, u32 context,
				     u64 time)
{
	return context == TMK_NO_ID ? TMK_ANY_TASK :
				      owner_of(tasks, context, time);
}

/* Without a timeline, only the previous context tells which task is leaving. */
static void add_by_history(const struct tmk_tasks *tasks,
			   const struct tmk_context_history *history, u8 zones,
			   const struct tmk_event *event,
			   struct tmk_candidates *admitted)
{
	/* The address itself may show that a switch is under way. */
	bool switching = zones & TMK_ZONE_CONTEXT_AHEAD &&
			 !(zones & TMK_ZONE_BODY);
	const struct tmk_task *rival = exec_rival(tasks, event);
	u32 previous = history->is_recent ? history->previous : TMK_NO_ID;
	u64 moment = tmk_event_moment(event);
	struct tmk_owner before = owner_or_any(tasks, previous, moment);

	if (switching || (zones & TMK_ZONE_CONTEXT_AHEAD && history->is_recent))
		tmk_candidates_add(admitted, before);
	if (switching && previous != TMK_NO_ID)
		tmk_candidates_prefer(admitted, before.tid);
	if (rival)
		tmk_candidates_add_task(admitted, rival, moment);
}

/* Whether the switch from interval @index to @tid may have begun by @event. */
static bool may_give_way(const struct tmk_cpu_evidence *cpu, u32 index,
			 const struct tmk_event *event, u32 tid)
{
	const struct tmk_task *task = tmk_interval(cpu, index).task;
	struct tmk_run_interval next = tmk_interval(cpu, index + 1);

	if (tmk_cpu_skips(cpu, index))
		return false;
	return !task || (next.begin <= tmk_plus(event->latest, cpu->error) &&
			 (!next.task || next.task->ids.tid == tid) &&
			 task->ids.tid != tid);
}

/* In a disturbed bracket, other code can run after the context has changed. */
static bool may_run_ahead(u8 zones, struct tmk_run_interval next)
{
	return zones & TMK_ZONE_CONTEXT_AHEAD ||
	       (next.flags & TMK_RUN_DISTURBED &&
		zones & (TMK_ZONE_STRAY | TMK_ZONE_TRACER));
}

/* Adds the tasks in @range that may be giving way to the one that is named. */
static void add_predecessors(const struct tmk_cpu_evidence *cpu,
			     struct tmk_candidate_range range, u8 zones,
			     const struct tmk_event *event,
			     struct tmk_candidates *admitted)
{
	u32 first =
		MAX(range.first, tmk_minus(range.last, MAX_INTERVALS_SEARCHED));
	u32 named = tmk_likeliest_tid(admitted);

	for (u32 i = range.last + 1; i-- > first;)
		if (may_give_way(cpu, i, event, named) &&
		    may_run_ahead(zones, tmk_interval(cpu, i + 1)))
			tmk_candidates_add_task(admitted,
						tmk_interval(cpu, i).task,
						tmk_event_moment(event));
	if (first > range.first && zones & TMK_ZONE_CONTEXT_AHEAD)
		tmk_candidates_add(admitted, TMK_ANY_TASK);
}

static void add_by_timeline(const struct tmk_cpu_evidence *cpu,
			    struct tmk_candidate_range range, u8 zones,
			    const struct tmk_event *event,
			    const struct tmk_candidates *set,
			    struct tmk_candidates *admitted)
{
	u32 named = tmk_likeliest_tid(admitted),
	    likely = tmk_likeliest_tid(set);

	/*
	 * The timeline may show that the context is ahead in code that the rule does
	 * not know.
	 */
	if (tmk_is_single(set) && may_be_ahead(event))
		zones |= TMK_ZONE_CONTEXT_AHEAD;
	add_predecessors(cpu, range, zones, event, admitted);
	if (likely == named || !tmk_candidates_lists(admitted, likely))
		return;
	/* The timeline favours the task that is leaving, so that stays the likeliest. */
	tmk_candidates_prefer(admitted, likely);
	admitted->context_ahead = true;
	admitted->evidence = set->evidence;
}

/*
 * perf's records can be missing without a word, and a context that they do not
 * admit shows that some are. They then rule out nothing, and cannot tell whether
 * the context is ahead.
 */
static void withdraw_records(struct tmk_candidates *set,
			     const struct tmk_event *event,
			     struct tmk_candidates *admitted)
{
	tmk_candidates_add(set, TMK_ANY_TASK);
	if (may_be_ahead(event))
		tmk_candidates_add(admitted, TMK_ANY_TASK);
}

void tmk_context_narrow(const struct tmk_evidence_base *base,
			struct tmk_context_history *history,
			const struct tmk_matcher *matcher,
			const struct tmk_match *match,
			const struct tmk_event *event,
			struct tmk_candidates *set)
{
	bool agrees = tmk_is_single(set) &&
		      tmk_likeliest_tid(set) == event->context;
	bool has_timeline = tmk_names_any(set);
	struct tmk_candidates admitted;
	u8 zones = TMK_ZONE_BODY;

	remember(history, event);
	tmk_candidates_init(&admitted, TMK_BY_CONTEXT);
	if (agrees) {
		history->is_recent = false;
		tmk_candidates_add(&admitted, set->members[0]);
		tmk_candidates_intersect(set, &admitted);
		return;
	}
	if (has_timeline &&
	    may_be_stale(&matcher->cpu, match->range, event->context))
		return;

	tmk_candidates_add(&admitted, owner_of(&base->tasks, event->context,
					       tmk_event_moment(event)));
	if (may_be_ahead(event))
		zones = tmk_event_zones(&base->rule, event);
	if (has_timeline)
		add_by_timeline(&matcher->cpu, match->range, zones, event, set,
				&admitted);
	else
		add_by_history(&base->tasks, history, zones, event, &admitted);
	if (matcher->origin == TMK_FROM_PERF &&
	    !tmk_candidates_meet(set, &admitted))
		withdraw_records(set, event, &admitted);
	tmk_candidates_intersect(set, &admitted);
}
