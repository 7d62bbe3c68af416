// SPDX-License-Identifier: GPL-2.0-only
#include "sched/builder.h"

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
	b->stopped = 0;
}

static void push_point(struct tmk_builder *b, u64 time,
		       const struct tmk_task *task)
{
	push(b, time, time, task, TMK_RUN_NO_SWITCH);
}

static const struct tmk_task *get(struct tmk_builder *b, struct tmk_ids ids,
				  u64 time)
{
	return tmk_tasks_find(b->tasks, ids, time);
}

/* perf has no id for a task that was reaped, so that one fits any. */
static bool fits(const struct tmk_task *task, struct tmk_ids ids)
{
	return ids.tid == TMK_NO_ID || (task && task->ids.tid == ids.tid);
}

/* An exec outside the leader exchanges two tids, at a moment nobody records. */
static bool renumber(struct tmk_builder *b, struct tmk_ids ids, u64 time)
{
	const struct tmk_task *task = b->last.task, *heir;
	u32 flags = TMK_RUN_OPEN_BEGIN | TMK_RUN_NO_SWITCH;

	if (!task || task->ids.pid != ids.pid)
		return false;
	heir = tmk_tasks_takeover(b->tasks, ids.pid, b->last.begin);
	if (heir && ids.tid == ids.pid && tmk_may_have_become(task, heir))
		push(b, last_seen(b),
		     MIN(tmk_surely_born(b->tasks, heir), time), heir, flags);
	else if (heir && task->ids.tid == ids.pid &&
		 (!heir->former_tid || heir->former_tid == ids.tid))
		push(b, last_seen(b), time, get(b, ids, time), flags);
	else
		return false;
	return true;
}

/* @ids was running at @time. If it is not who we thought, records are missing. */
static void expect(struct tmk_builder *b, struct tmk_ids ids, u64 time)
{
	if (b->nameless) {
		b->last.task = get(b, ids, time);
		b->nameless = false;
	} else if (!fits(b->last.task, ids) && !renumber(b, ids, time)) {
		if (b->last.task || b->last.flags & TMK_RUN_UNTRACED)
			push_point(b, last_seen(b), NULL);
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

static u32 state_of(const struct tmk_sched_event *event)
{
	return TMK_RUN_HAS_STATE | (event->flags & TMK_SCHED_PREV_STATE)
					   << TMK_RUN_STATE_SHIFT;
}

static void on_marker(struct tmk_builder *b,
		      const struct tmk_sched_event *event)
{
	u32 flags = event->flags & TMK_SCHED_DISTURBED ? TMK_RUN_DISTURBED : 0;

	expect(b, event->prev, event->begin);
	flags |= state_of(event);
	if (event->flags & TMK_SCHED_NO_BEGIN)
		flags |= TMK_RUN_OPEN_BEGIN;
	push(b, flags & TMK_RUN_OPEN_BEGIN ? last_seen(b) : event->begin,
	     b->has_end_stamp ? event->end : TMK_TIME_MAX,
	     get(b, event->next, event->end),
	     b->has_end_stamp ? flags : flags | TMK_RUN_OPEN_END);
}

static void on_out(struct tmk_builder *b, const struct tmk_sched_event *event)
{
	u64 time = event->begin;
	const struct tmk_task *next = get(b, event->next, time);

	if (b->markers && !b->per_task && event->next.tid == TMK_NO_ID)
		next = tmk_find_reaped(b->markers, b->cpu, time, TMK_ARRIVING);
	expect(b, event->prev, time);
	push(b, time, TMK_TIME_MAX, next,
	     TMK_RUN_OPEN_END | state_of(event) |
		     (b->per_task ? b->untraced : 0));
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
	u64 stopped = b->stopped;

	if (b->nameless) {
		b->last.flags |= b->untraced;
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
		push_point(b, time, task);
	} else if (b->last.task != task && stopped) {
		/* A task that exits leaves no out record. */
		push(b, stopped, stopped, NULL, b->untraced);
		push(b, stopped + TMK_ROUNDING + 1, time, task, 0);
	} else if (b->last.task != task) {
		push(b, last_seen(b), time, task, TMK_RUN_OPEN_BEGIN);
	}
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
	/* perf tells only when it could write again. */
	if (b->origin == TMK_FROM_PERF) {
		push_point(b, last_seen(b), NULL);
		return;
	}
	if (event->flags & TMK_SCHED_HIDDEN) {
		push(b, event->begin, event->begin, NULL,
		     TMK_RUN_NO_SWITCH | TMK_RUN_HIDDEN);
		return;
	}
	push_point(b, event->begin, NULL);
	push_point(b, event->end, NULL);
	b->nameless = b->has_end_stamp;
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
		if (!b->last.task)
			push_point(b, event->begin,
				   get(b, event->next, event->begin));
		break;
	case TMK_SCHED_STOP:
		expect(b, event->prev, event->begin);
		push_point(b, event->begin, NULL);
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
		push_point(b, last_seen(b), NULL);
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
		.tasks = timeline->tasks,
		.markers = timeline->markers,
		.cpu = cpu,
		.origin = origin,
		.has_end_stamp = sideband->hook.has_end_stamp,
		.per_task = kinds & (BIT(TMK_SCHED_TASK_OUT) |
				     BIT(TMK_SCHED_TASK_IN)) &&
			    !(kinds & (BIT(TMK_SCHED_OUT) | BIT(TMK_SCHED_IN))),
		/* Markers that are whole end with a stop record. */
		.may_be_cut = origin == TMK_FROM_MARKERS ||
			      sideband->perf_cut_short,
		.untraced = sideband->trace_is_unbounded ? 0 : TMK_RUN_UNTRACED,
		.nameless = origin == TMK_FROM_PERF,
	};
}

void tmk_builder_add(struct tmk_builder *b, const GArray *events,
		     GArray *finished)
{
	const struct tmk_sched_event *event;

	b->finished = finished;
	tmk_array_for_each(event, events)
		apply(b, event);
}

void tmk_builder_finish(struct tmk_builder *b, GArray *finished)
{
	b->finished = finished;
	if (b->may_be_cut)
		push_point(b, last_seen(b), NULL);
	push_point(b, TMK_TIME_MAX, NULL);
	g_array_append_val(finished, b->last);
}
