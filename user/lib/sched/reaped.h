/* SPDX-License-Identifier: GPL-2.0-only */
/* perf has no ids for a task that was reaped and still runs. Markers have them. */
#ifndef TMK_SCHED_REAPED_H
#define TMK_SCHED_REAPED_H

#include "sched/timeline.h"

enum tmk_switch_side {
	TMK_ARRIVING,
	TMK_LEAVING,
};

/*
 * The reaped task on one side of the switch that was under way at @time, a time
 * of perf's. Returns NULL unless the markers leave one task that it can be.
 */
const struct tmk_task *tmk_find_reaped(const struct tmk_timeline *markers,
				       int cpu, u64 time,
				       enum tmk_switch_side side);

#endif /* TMK_SCHED_REAPED_H */
