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
/* Why the task before it left: TMK_SCHED_PREV_STATE, shifted up. */
#define TMK_RUN_STATE_SHIFT 8
#define TMK_RUN_HAS_STATE BIT(6)
/* It has no task, and no task that can be traced ran in it. */
#define TMK_RUN_HIDDEN BIT(7)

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
};

/* The switch is nearer to a marker's second stamp, if it has one, than to its first. */
static inline u64 tmk_switch_time(struct tmk_run_interval interval)
{
	return interval.flags & TMK_RUN_OPEN_END ? interval.begin :
						   interval.end;
}

#endif
