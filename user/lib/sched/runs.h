/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's steps as runs, for the outputs that need no wake-ups or interrupts. */
#ifndef TMK_SCHED_RUNS_H
#define TMK_SCHED_RUNS_H

#include "model/recording.h"
#include "sched/timeline.h"

void tmk_walk_runs(const struct tmk_timeline *timeline, int cpu, tmk_run_fn fn,
		   void *data);

#endif
