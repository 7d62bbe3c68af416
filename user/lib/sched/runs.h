/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's steps as runs, for the outputs that need no wake-ups or interrupts. */
#ifndef TMK_SCHED_RUNS_H
#define TMK_SCHED_RUNS_H

#include "sched/timeline.h"

/* One task's time on a CPU, or a gap in what is known of that. */
struct tmk_run {
	const struct tmk_task *task; /* NULL in a gap */
	int cpu;
	u64 begin;
	u64 end;
	bool begins_with_switch;
	bool was_preempted; /* at its end, as far as the records tell */
};

typedef void (*tmk_run_fn)(void *data, const struct tmk_run *run);

void tmk_walk_runs(const struct tmk_timeline *timeline, int cpu, tmk_run_fn fn,
		   void *data);

#endif
