/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Switch records that name no CPU, as perf writes them for a command unless it has
 * --sample-cpu. They place no trace, but still tell when each thread ran.
 */
#ifndef TMK_SCHED_UNPLACED_H
#define TMK_SCHED_UNPLACED_H

#include "sched/step.h"
#include "sched/timeline.h"

bool tmk_has_unplaced_steps(const struct tmk_sideband *sideband);

/* In order of time. A thread that ran when the recording began leaves without arriving. */
void tmk_walk_unplaced_steps(const struct tmk_timeline *timeline,
			     tmk_step_fn fn, void *data, const bool *stops);

#endif
