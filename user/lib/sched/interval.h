/* SPDX-License-Identifier: GPL-2.0-only */
/* One task's time on a CPU, as markers or switch records bound it. */
#ifndef TMK_SCHED_INTERVAL_H
#define TMK_SCHED_INTERVAL_H

#include "model/tasks.h"

/* The kernel and TIME_CONV may round one counter value this far apart. */
#define TMK_ROUNDING 2

/* No stamp was taken on that side of the bracket, so the nearest other one stands in. */
#define TMK_RUN_OPEN_BEGIN BIT(0)
#define TMK_RUN_OPEN_END BIT(1)
/* An NMI, a stall or a foreign probe came between the stamps. */
#define TMK_RUN_DISTURBED BIT(2)
/* The interval begins with no switch: evidence starts or ends, or a tid changes. */
#define TMK_RUN_NO_SWITCH BIT(3)
/* Nothing of it is in the trace. */
#define TMK_RUN_UNTRACED BIT(4)
/* The same, if the capture's list of traced tasks is whole. */
#define TMK_RUN_UNLISTED BIT(5)
/* The bracket ends at the module's hook, which follows the switch closely. */
#define TMK_RUN_HOOKED BIT(6)
/* With TMK_RUN_NO_SWITCH: its task has just come from a switch that was not recorded. */
#define TMK_RUN_ARRIVED BIT(7)
/* The task before it may have left at any time in the bracket, and others may have run. */
#define TMK_RUN_UNSEEN_END BIT(8)

/* Why an interval has no task. */
enum tmk_gap {
	TMK_GAP_LOST, /* records are missing, so any task may have run */
	/* The CPU is offline, or the recording has not begun or is over. */
	TMK_GAP_UNRECORDED,
	/* The records are whole, but the task is not traced, or has been reaped. */
	TMK_GAP_UNNAMED,
	/* The kernel hides these tasks from tracing, and all that happens under them. */
	TMK_GAP_HIDDEN,
};

/* How a task left its CPU. */
enum tmk_departure {
	TMK_LEFT_SOMEHOW, /* the record does not tell */
	TMK_LEFT_RUNNABLE,
	TMK_LEFT_SLEEPING,
	TMK_LEFT_UNINTERRUPTIBLE,
	TMK_LEFT_DEAD, /* or it goes on under another tid */
	TMK_LEFT_UNSEEN, /* it may still run, where there are no records */
	TMK_LEFT_RECORDING, /* the CPU's records end here, as they should */
};

/*
 * The switch to @task lies in the bracket from @begin to @end, and the task
 * runs until some moment in the bracket of the next interval. From one interval
 * to the next, neither time goes back.
 */
struct tmk_run_interval {
	u64 begin;
	u64 end;
	const struct tmk_task *task; /* NULL if it is not known */
	u32 flags;
	u8 gap; /* without @task */
	u8 departure; /* of the task before it, as far as the switch tells */
};

/*
 * Where a single time is needed for a switch, these three choose it. Between perf's
 * two records neither task runs code of its own, so the old one stops at the first,
 * and the new one starts at the second.
 */
static inline u64 tmk_start_time(struct tmk_run_interval interval)
{
	return interval.flags & TMK_RUN_OPEN_END ? interval.begin :
						   interval.end;
}

static inline u64 tmk_stop_time(struct tmk_run_interval interval)
{
	if (interval.flags & TMK_RUN_UNSEEN_END)
		return interval.begin;
	return interval.flags & (TMK_RUN_HOOKED | TMK_RUN_OPEN_BEGIN) ?
		       tmk_start_time(interval) :
		       interval.begin;
}

/* The likeliest moment at which current changed. */
static inline u64 tmk_likely_switch_time(struct tmk_run_interval interval)
{
	/* An exec exchanges tids as soon as it has woken from waiting for that. */
	if (interval.flags & (TMK_RUN_OPEN_END | TMK_RUN_NO_SWITCH))
		return interval.begin;
	if (interval.flags & TMK_RUN_OPEN_BEGIN ||
	    (interval.flags & (TMK_RUN_HOOKED | TMK_RUN_DISTURBED)) ==
		    TMK_RUN_HOOKED)
		return interval.end;
	return interval.begin + (interval.end - interval.begin) / 2;
}

#endif
