// SPDX-License-Identifier: GPL-2.0-only
#include "sched/builder.h"

#include "sched/accounts.h"
#include "sched/reaped.h"

/* The latest time by which the last interval is known to have begun. */
static u64 last_seen(const struct tmk_builder *b)
{
	return b->last.end == TMK_TIME_MAX ? b->last.begin : b->last.end;
}

static void push(struct tmk_builder *b, u64 begin, u64 end,
		 const struct tmk_task *task, u32 flags)
{
	struct tmk_run_interval interval = { .task = task, .flags = flags };
	struct tmk_run_interval *before = &b->last;

	interval.begin = MAX(begin, before->begin);
	if (before->end == TMK_TIME_MAX)
		before->end = flags & TMK_RUN_OPEN_BEGIN ?
				      MAX(end, interval.begin) :
				      interval.begin;
	interval.end = MAX(MAX(end, interval.begin), before->end);
	g_array_append_vals(b->finished, before, 1);
	b->previous = *before;
	b->last = interval;
	b->nameless = false;
	b->awaits_in = false;
	b->has_in = false;
	b->stopped = 0;
}

static void push_point(struct tmk_builder *b, u64 time,
		       const struct tmk_task *task)
{
	push(b, time, time, task, TMK_RUN_NO_SWITCH);
}

static void push_gap(struct tmk_builder *b, u64 time, enum tmk_gap gap)
{
	push_point(b, time, NULL);
	b->last.gap = gap;
}

static const struct tmk_task *get(struct tmk_builder *b, struct tmk_ids ids,
				  u64 time)
{
	return tmk_tasks_find(b->tasks, ids, time);
}

/* perf has no ids for a task that was reaped, so a missing id matches any task. */
static bool fits(const struct tmk_task *task, struct tmk_ids ids)
{
	return ids.tid == TMK_NO_ID || (task && task->ids.tid == ids.tid);
}

/* An exec outside the leader exchanges two tids, at a moment nobody records. */
static bool renumber(struct tmk_builder *b, struct tmk_ids ids, u64 time)
{
	const struct tmk_task *task = b->last.task, *execed;
	u32 flags = TMK_RUN_OPEN_BEGIN | TMK_RUN_NO_SWITCH;

	if (!task || task->ids.pid != ids.pid)
		return false;
	execed = tmk_tasks_takeover(b->tasks, ids.pid, b->last.begin);
	if (execed && ids.tid == ids.pid && tmk_may_have_become(task, execed))
		push(b, last_seen(b),
		     MIN(tmk_surely_born(b->tasks, execed), time), execed,
		     flags);
	else if (execed && task->ids.tid == ids.pid &&
		 (!execed->former_tid || execed->former_tid == ids.tid))
		push(b, last_seen(b), time, get(b, ids, time), flags);
	else
		return false;
	return true;
}

/* With no record lost, only a task that the kernel hides leaves without a record. */
static void lose_track(struct tmk_builder *b)
{
	const struct tmk_task *task = b->last.task;

	if (b->origin == TMK_FROM_PERF && task &&
	    tmk_is_hidden(b->sideband, task))
		push_gap(b, last_seen(b), TMK_GAP_HIDDEN);
	else if (task || b->last.flags & TMK_RUN_UNTRACED)
		push_gap(b, last_seen(b), TMK_GAP_LOST);
	else if (b->last.gap != TMK_GAP_HIDDEN)
		b->last.gap = TMK_GAP_LOST;
}

/* @ids was running at @time. If it is not who we thought, records are missing. */
static void expect(struct tmk_builder *b, struct tmk_ids ids, u64 time)
{
	if (b->nameless) {
		b->last.task = get(b, ids, time);
		b->last.gap = TMK_GAP_UNNAMED;
		b->nameless = false;
	} else if (!fits(b->last.task, ids) && !renumber(b, ids, time)) {
		lose_track(b);
		push_point(b, time, get(b, ids, time));
	}
}

static void close_bracket(struct tmk_builder *b, u64 time)
{
	if (b->last.end == TMK_TIME_MAX) {
		b->last.end = MAX(time, b->previous.end);
		b->last.flags &= ~TMK_RUN_OPEN_END;
	}
}

/* Describes the switch that began the last interval. */
static void describe_switch(struct tmk_builder *b,
			    const struct tmk_sched_event *event)
{
	b->last.gap = TMK_GAP_UNNAMED;
	if (event->flags & TMK_SCHED_PREV_DEAD)
		b->last.departure = TMK_LEFT_DEAD;
	else if (event->flags & TMK_SCHED_PREV_UNINTERRUPTIBLE)
		b->last.departure = TMK_LEFT_UNINTERRUPTIBLE;
	else if (event->flags & TMK_SCHED_PREV_SLEEPS)
		b->last.departure = TMK_LEFT_SLEEPING;
	else
		b->last.departure = TMK_LEFT_RUNNABLE;
}

static void on_marker(struct tmk_builder *b,
		      const struct tmk_sched_event *event)
{
	u32 flags = b->has_end_stamp ? TMK_RUN_HOOKED : TMK_RUN_OPEN_END;

	expect(b, event->prev, event->begin);
	if (event->flags & TMK_SCHED_DISTURBED)
		flags |= TMK_RUN_DISTURBED;
	if (event->flags & TMK_SCHED_NO_BEGIN)
		flags |= TMK_RUN_OPEN_BEGIN;
	push(b, flags & TMK_RUN_OPEN_BEGIN ? last_seen(b) : event->begin,
	     b->has_end_stamp ? event->end : TMK_TIME_MAX,
	     get(b, event->next, event->end), flags);
	describe_switch(b, event);
}

static void on_out(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	u64 time = event->begin;
	const struct tmk_task *next = get(b, event->next, time);

	if (b->markers && !b->per_task && event->next.tid == TMK_NO_ID)
		next = tmk_find_reaped(b->markers, b->cpu, time, TMK_ARRIVING);
	expect(b, event->prev, time);
	push(b, time, TMK_TIME_MAX, next,
	     TMK_RUN_OPEN_END | (b->per_task ? b->untraced : 0));
	describe_switch(b, event);
	b->awaits_in = true;
}

static void on_in(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	u64 time = event->begin;

	if (b->awaits_in && fits(b->last.task, event->next) &&
	    (!b->previous.task || fits(b->previous.task, event->prev))) {
		close_bracket(b, time);
		b->awaits_in = false;
		return;
	}
	expect(b, event->prev, time);
	push(b, last_seen(b), time, get(b, event->next, event->begin),
	     TMK_RUN_OPEN_BEGIN);
	b->last.gap = TMK_GAP_UNNAMED;
}

/*
 * A full buffer writes an AUX record too, and its interrupt can be an NMI in
 * the middle of a switch. Only a new start proves that the trace had stopped.
 */
static bool has_restarted(const struct tmk_builder *b,
			  const struct tmk_task *task,
			  const struct tmk_sched_event *event)
{
	return b->stopped &&
	       (event->kind == TMK_SCHED_TRACE_ON || b->previous.task == task);
}

/*
 * The trace starts before this record and stops after the out record. Between
 * two traced tasks it may not stop at all.
 */
static void on_task_in(struct tmk_builder *b,
		       const struct tmk_sched_event *event)
{
	const struct tmk_task *task = get(b, event->next, event->begin);
	u64 time = event->begin;
	bool untraced = b->last.flags & TMK_RUN_UNTRACED;
	bool is_in = event->kind == TMK_SCHED_TASK_IN;
	u64 stopped = b->stopped;

	if (b->nameless) {
		b->last.flags |= b->untraced;
		b->last.gap = TMK_GAP_UNNAMED;
		push(b, 0, time, task, 0);
	} else if (untraced && !has_restarted(b, task, event)) {
		if (stopped)
			b->last.begin = MIN(stopped + TMK_ROUNDING + 1, time);
		close_bracket(b, time);
		b->last.task = task;
		b->last.flags &= ~TMK_RUN_UNTRACED;
	} else if (untraced) {
		close_bracket(b, stopped);
		push(b, stopped + TMK_ROUNDING + 1, time, task, 0);
	} else if (!b->last.task) {
		push(b, time, time, task, TMK_RUN_NO_SWITCH | TMK_RUN_ARRIVED);
	} else if (b->last.task != task && stopped) {
		/* A task that exits leaves no out record. */
		push(b, stopped, stopped, NULL, b->untraced);
		b->last.gap = TMK_GAP_UNNAMED;
		push(b, stopped + TMK_ROUNDING + 1, time, task, 0);
	} else if (b->last.task != task || (is_in && b->has_in)) {
		push(b, last_seen(b), time, task,
		     TMK_RUN_OPEN_BEGIN | TMK_RUN_UNSEEN_END);
	}
	b->has_in |= is_in;
}

static void on_trace_on(struct tmk_builder *b,
			const struct tmk_sched_event *event)
{
	if (b->per_task)
		on_task_in(b, event);
	else if (b->nameless)
		expect(b, event->next, event->begin);
	else if (b->last.task && fits(b->last.task, event->next))
		close_bracket(b, event->begin);
}

static void on_trace_off(struct tmk_builder *b,
			 const struct tmk_sched_event *event)
{
	const struct tmk_run_interval *interval = &b->last;

	if (interval->flags & TMK_RUN_UNTRACED)
		interval = &b->previous;
	if (interval->task && fits(interval->task, event->next))
		b->stopped = event->begin;
}

static void on_lost(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	/* perf's LOST record has the time at which the loss ended, and not its start. */
	if (b->origin == TMK_FROM_PERF) {
		push_gap(b, last_seen(b), TMK_GAP_LOST);
	} else if (event->flags & TMK_SCHED_HIDDEN) {
		push_gap(b, event->begin, TMK_GAP_HIDDEN);
	} else {
		push_gap(b, event->begin, TMK_GAP_LOST);
		push_gap(b, event->end, TMK_GAP_LOST);
		b->nameless = b->has_end_stamp;
	}
}

static void on_start(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	u32 flags = b->last.gap == TMK_GAP_HIDDEN ? TMK_RUN_ARRIVED : 0;

	if (!b->last.task)
		push(b, event->begin, event->begin,
		     get(b, event->next, event->begin),
		     TMK_RUN_NO_SWITCH | flags);
}

/*
 * The switch from a hidden task has no record. The kernel's account of how long the
 * next task has run tells when it happened.
 */
static void on_ran(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	const struct tmk_task *task = get(b, event->next, event->end);
	u64 since;

	if (b->nameless)
		expect(b, event->next, event->end);
	if (!task || !b->last.task || task == b->last.task ||
	    !tmk_is_hidden(b->sideband, b->last.task))
		return;
	since = tmk_running_since(b->sideband, event, last_seen(b));
	lose_track(b);
	push(b, since, since, task, TMK_RUN_NO_SWITCH | TMK_RUN_ARRIVED);
}

static void apply(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	switch (event->kind) {
	case TMK_SCHED_SWITCH:
		on_marker(b, event);
		break;
	case TMK_SCHED_OUT:
		on_out(b, event);
		break;
	case TMK_SCHED_IN:
		on_in(b, event);
		break;
	case TMK_SCHED_TASK_OUT:
		if (b->per_task)
			on_out(b, event);
		break;
	case TMK_SCHED_TASK_IN:
		if (b->per_task)
			on_task_in(b, event);
		break;
	case TMK_SCHED_START:
		on_start(b, event);
		break;
	case TMK_SCHED_STOP:
		expect(b, event->prev, event->begin);
		push_gap(b, event->begin, TMK_GAP_UNRECORDED);
		break;
	case TMK_SCHED_EXIT:
		/* If a traced task never left its CPU, this is its only record on that CPU. */
		if (b->nameless && b->sideband->records_follow_tasks)
			expect(b, event->prev, event->begin);
		break;
	case TMK_SCHED_RAN:
		on_ran(b, event);
		break;
	case TMK_SCHED_TRACE_ON:
		on_trace_on(b, event);
		break;
	case TMK_SCHED_TRACE_OFF:
		on_trace_off(b, event);
		break;
	case TMK_SCHED_LOST:
		on_lost(b, event);
		break;
	case TMK_SCHED_MISTIMED:
		push_gap(b, last_seen(b), TMK_GAP_LOST);
		break;
	}
}

void tmk_builder_init(struct tmk_builder *b,
		      const struct tmk_timeline *timeline, int cpu)
{
	const struct tmk_sideband *sideband = timeline->sideband;
	enum tmk_origin origin = timeline->origin;
	u32 kinds = tmk_switch_log_of(&sideband->switches[origin], cpu)->kinds;

	*b = (struct tmk_builder){
		.sideband = sideband,
		.tasks = timeline->tasks,
		.markers = timeline->markers,
		.cpu = cpu,
		.origin = origin,
		.has_end_stamp = origin == TMK_FROM_MARKERS &&
				 sideband->hook.has_end_stamp,
		.per_task = kinds & (BIT(TMK_SCHED_TASK_OUT) |
				     BIT(TMK_SCHED_TASK_IN)) &&
			    !(kinds & (BIT(TMK_SCHED_OUT) | BIT(TMK_SCHED_IN))),
		.untraced = sideband->trace_is_unbounded ? 0 : TMK_RUN_UNTRACED,
		.last.gap = TMK_GAP_UNRECORDED,
		.nameless = origin == TMK_FROM_PERF,
	};
}

static bool has_tracepoints(const struct tmk_builder *b)
{
	return b->origin == TMK_FROM_PERF &&
	       b->sideband->records_are_tracepoints;
}

void tmk_builder_add(struct tmk_builder *b, const GArray *events,
		     GArray *finished)
{
	const struct tmk_sched_event *event;

	b->finished = finished;
	/* Tracepoints say nothing of the time before all CPUs were recording. */
	if (has_tracepoints(b) && b->nameless && !b->last.begin &&
	    events->len) {
		push_gap(b, b->sideband->perf_recorded.from,
			 TMK_GAP_UNRECORDED);
		b->nameless = true;
	}
	tmk_array_for_each(event, events)
		apply(b, event);
}

/* Markers that are whole end with a stop record. */
static bool may_be_cut(const struct tmk_builder *b)
{
	if (b->origin == TMK_FROM_PERF)
		return b->sideband->perf_cut_short;
	return b->sideband->markers_cut_short || b->last.task ||
	       b->last.gap != TMK_GAP_UNRECORDED;
}

void tmk_builder_finish(struct tmk_builder *b, GArray *finished)
{
	b->finished = finished;
	if (may_be_cut(b))
		push_gap(b, last_seen(b), TMK_GAP_LOST);
	if (has_tracepoints(b) && b->last.task &&
	    tmk_is_hidden(b->sideband, b->last.task))
		lose_track(b);
	if (has_tracepoints(b))
		push_gap(b, b->sideband->perf_recorded.until,
			 TMK_GAP_UNRECORDED);
	push_gap(b, TMK_TIME_MAX, TMK_GAP_UNRECORDED);
	g_array_append_val(finished, b->last);
}
