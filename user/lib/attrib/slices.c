// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/slices.h"

struct builder {
	GArray *slices;
	struct tmk_tasks *tasks;
	bool has_end_stamp;
	bool per_task; /* only traced tasks left switch records */
	u32 untraced; /* the flag for the time between those tasks */
	bool nameless; /* the last slice is whoever is next seen running */
	bool awaits_in; /* the last slice has had its out record only */
	u64 stopped; /* the time of this slice's last AUX record, or 0 */
};

static struct tmk_slice *last(const struct builder *b)
{
	return &g_array_index(b->slices, struct tmk_slice, b->slices->len - 1);
}

/* The latest time by which the last slice is known to have begun. */
static u64 last_seen(const struct builder *b)
{
	return last(b)->end == TMK_TIME_MAX ? last(b)->begin : last(b)->end;
}

static void push(struct builder *b, u64 begin, u64 end,
		 const struct tmk_task *task, u32 flags)
{
	struct tmk_slice slice = { .task = task, .flags = flags };
	struct tmk_slice *before = last(b);

	slice.begin = MAX(begin, before->begin);
	if (before->end == TMK_TIME_MAX)
		before->end = flags & TMK_SLICE_OPEN_BEGIN ?
				      MAX(end, slice.begin) :
				      slice.begin;
	slice.end = MAX(MAX(end, slice.begin), before->end);
	g_array_append_val(b->slices, slice);
	b->nameless = false;
	b->awaits_in = false;
	b->stopped = 0;
}

static void push_point(struct builder *b, u64 time, const struct tmk_task *task)
{
	push(b, time, time, task, TMK_SLICE_NO_SWITCH);
}

static const struct tmk_task *get(struct builder *b, struct tmk_ids ids,
				  u64 time)
{
	return tmk_tasks_get(b->tasks, ids, time);
}

/* perf has no id for a task that was reaped, so that one fits any. */
static bool fits(const struct tmk_task *task, struct tmk_ids ids)
{
	return ids.tid == TMK_NO_ID || (task && task->ids.tid == ids.tid);
}

/* An exec outside the leader exchanges two tids, at a moment nobody records. */
static bool renumber(struct builder *b, struct tmk_ids ids, u64 time)
{
	const struct tmk_task *task = last(b)->task, *heir;
	u32 flags = TMK_SLICE_OPEN_BEGIN | TMK_SLICE_NO_SWITCH;

	if (!task || task->ids.pid != ids.pid)
		return false;
	heir = tmk_tasks_takeover(b->tasks, ids.pid, last(b)->begin);
	if (heir && ids.tid == ids.pid)
		push(b, last_seen(b), MIN(heir->born, time), heir, flags);
	else if (heir && task->ids.tid == ids.pid)
		push(b, last_seen(b), time, get(b, ids, time), flags);
	else
		return false;
	return true;
}

/* @ids was running at @time. If it is not who we thought, records are missing. */
static void expect(struct builder *b, struct tmk_ids ids, u64 time)
{
	if (b->nameless) {
		last(b)->task = get(b, ids, time);
		b->nameless = false;
	} else if (!fits(last(b)->task, ids) && !renumber(b, ids, time)) {
		if (last(b)->task || last(b)->flags & TMK_SLICE_UNTRACED)
			push_point(b, last_seen(b), NULL);
		push_point(b, time, get(b, ids, time));
	}
}

static void close_bracket(struct builder *b, u64 time)
{
	if (last(b)->end == TMK_TIME_MAX) {
		last(b)->end = MAX(time, last(b)[-1].end);
		last(b)->flags &= ~TMK_SLICE_OPEN_END;
	}
}

static void on_marker(struct builder *b, const struct tmk_sched_event *event)
{
	u32 flags = event->flags & TMK_SCHED_DISTURBED ? TMK_SLICE_DISTURBED :
							 0;

	expect(b, event->prev, event->begin);
	if (event->flags & TMK_SCHED_NO_BEGIN)
		flags |= TMK_SLICE_OPEN_BEGIN;
	push(b, flags & TMK_SLICE_OPEN_BEGIN ? last_seen(b) : event->begin,
	     b->has_end_stamp ? event->end : TMK_TIME_MAX,
	     get(b, event->next, event->end),
	     b->has_end_stamp ? flags : flags | TMK_SLICE_OPEN_END);
}

static void on_out(struct builder *b, const struct tmk_sched_event *event)
{
	u64 time = event->begin;

	expect(b, event->prev, time);
	push(b, time, TMK_TIME_MAX, get(b, event->next, event->begin),
	     TMK_SLICE_OPEN_END | (b->per_task ? b->untraced : 0));
	b->awaits_in = true;
}

static void on_in(struct builder *b, const struct tmk_sched_event *event)
{
	u64 time = event->begin;

	if (b->awaits_in && fits(last(b)->task, event->next) &&
	    (!last(b)[-1].task || fits(last(b)[-1].task, event->prev))) {
		close_bracket(b, time);
		b->awaits_in = false;
		return;
	}
	expect(b, event->prev, time);
	push(b, last_seen(b), time, get(b, event->next, event->begin),
	     TMK_SLICE_OPEN_BEGIN);
}

/*
 * A full buffer writes an AUX record too, and its interrupt can be an NMI in
 * the middle of a switch. Only a new start proves that the trace had stopped.
 */
static bool has_restarted(const struct builder *b, const struct tmk_task *task,
			  const struct tmk_sched_event *event)
{
	return b->stopped &&
	       (event->kind == TMK_SCHED_TRACE_ON || last(b)[-1].task == task);
}

/*
 * The trace starts before this record and stops after the out record. Between
 * two traced tasks it may not stop at all.
 */
static void on_task_in(struct builder *b, const struct tmk_sched_event *event)
{
	const struct tmk_task *task = get(b, event->next, event->begin);
	u64 time = event->begin;
	bool untraced = last(b)->flags & TMK_SLICE_UNTRACED;
	u64 stopped = b->stopped;

	if (b->nameless) {
		last(b)->flags |= b->untraced;
		push(b, 0, time, task, 0);
	} else if (untraced && !has_restarted(b, task, event)) {
		if (stopped)
			last(b)->begin = MIN(stopped + TMK_ROUNDING + 1, time);
		close_bracket(b, time);
		last(b)->task = task;
		last(b)->flags &= ~TMK_SLICE_UNTRACED;
	} else if (untraced) {
		close_bracket(b, stopped);
		push(b, stopped + TMK_ROUNDING + 1, time, task, 0);
	} else if (!last(b)->task) {
		push_point(b, time, task);
	} else if (last(b)->task != task && stopped) {
		/* A task that exits leaves no out record. */
		push(b, stopped, stopped, NULL, b->untraced);
		push(b, stopped + TMK_ROUNDING + 1, time, task, 0);
	} else if (last(b)->task != task) {
		push(b, last_seen(b), time, task, TMK_SLICE_OPEN_BEGIN);
	}
}

static void on_trace_on(struct builder *b, const struct tmk_sched_event *event)
{
	if (b->per_task)
		on_task_in(b, event);
	else if (b->nameless)
		expect(b, event->next, event->begin);
	else if (last(b)->task && fits(last(b)->task, event->next))
		close_bracket(b, event->begin);
}

static void on_trace_off(struct builder *b, const struct tmk_sched_event *event)
{
	const struct tmk_slice *slice = last(b);

	if (slice->flags & TMK_SLICE_UNTRACED)
		slice--;
	if (slice->task && fits(slice->task, event->next))
		b->stopped = event->begin;
}

static void on_lost(struct builder *b, const struct tmk_sched_event *event,
		    enum tmk_origin origin)
{
	/* perf tells only when it could write again. */
	if (origin == TMK_FROM_PERF) {
		push_point(b, last_seen(b), NULL);
		return;
	}
	push_point(b, event->begin, NULL);
	push_point(b, event->end, NULL);
	b->nameless = b->has_end_stamp;
}

static void apply(struct builder *b, const struct tmk_sched_event *event,
		  enum tmk_origin origin)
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
		if (!last(b)->task)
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
		on_lost(b, event, origin);
		break;
	case TMK_SCHED_MISTIMED:
		push_point(b, last_seen(b), NULL);
		break;
	}
}

static bool is_per_task(const GArray *events)
{
	const struct tmk_sched_event *event;
	bool per_task = false;

	tmk_array_for_each(event, events) {
		if (event->kind == TMK_SCHED_OUT || event->kind == TMK_SCHED_IN)
			return false;
		per_task |= event->kind == TMK_SCHED_TASK_OUT ||
			    event->kind == TMK_SCHED_TASK_IN;
	}
	return per_task;
}

GArray *tmk_slices_build(const GArray *events, enum tmk_origin origin,
			 const struct tmk_sideband *sideband,
			 struct tmk_tasks *tasks)
{
	struct builder b = {
		.slices = tmk_array_new(struct tmk_slice),
		.tasks = tasks,
		.has_end_stamp = sideband->hook.has_end_stamp,
		.per_task = is_per_task(events),
		.untraced = sideband->trace_is_unbounded ? 0 :
							   TMK_SLICE_UNTRACED,
		.nameless = origin == TMK_FROM_PERF,
	};
	const struct tmk_sched_event *event;

	g_array_set_size(b.slices, 1);
	tmk_array_for_each(event, events)
		apply(&b, event, origin);
	/* Markers that are whole end with a stop. */
	if (origin == TMK_FROM_MARKERS || sideband->perf_cut_short)
		push_point(&b, last_seen(&b), NULL);
	push_point(&b, TMK_TIME_MAX, NULL);
	return b.slices;
}
