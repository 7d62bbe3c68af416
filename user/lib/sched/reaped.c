// SPDX-License-Identifier: GPL-2.0-only
#include "sched/reaped.h"

#include "sched/cursor.h"

/* Among more runs than these, no search is made. */
#define MAX_RUNS 256

/* Only a task that has exited by @time can have been reaped. */
static const struct tmk_task *
only_exited(const struct tmk_timeline_cursor *cursor, u32 first, u32 last,
	    u64 time)
{
	const struct tmk_task *found = NULL;

	if (last - first > MAX_RUNS)
		return NULL;
	for (u32 i = first; i <= last; i++) {
		const struct tmk_task *task = tmk_timeline_at(cursor, i).task;

		if (!task)
			return NULL;
		if (!task->exited || task->exit_time > time)
			continue;
		if (found && found != task)
			return NULL;
		found = task;
	}
	return found;
}

const struct tmk_task *tmk_find_reaped(const struct tmk_timeline *markers,
				       int cpu, u64 time,
				       enum tmk_switch_side side)
{
	struct tmk_timeline_cursor cursor =
		tmk_timeline_cursor(markers, cpu, NULL);
	u64 error = markers->error + markers->tick + TMK_ROUNDING;
	u64 latest = tmk_plus(time, error);
	const struct tmk_task *task;
	u32 first, last;

	if (!cursor.cpu)
		return NULL;
	cursor.cache = tmk_timeline_cache_create(2);
	first = tmk_timeline_last_begun(&cursor, tmk_minus(time, error));
	last = tmk_timeline_last_begun(&cursor, latest);
	task = only_exited(&cursor, tmk_minus(first, side == TMK_LEAVING),
			   tmk_minus(last, side == TMK_LEAVING), latest);
	tmk_timeline_cache_destroy(cursor.cache);
	return task;
}
