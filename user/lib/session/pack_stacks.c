// SPDX-License-Identifier: GPL-2.0-only
#include "session/pack_stacks.h"

#include <linux/perf_event.h>

#include "capture/marker_waits.h"
#include "symbols/locator.h"

static void locate_stack(struct tmk_locator *locator,
			 const struct tmk_ips *stack,
			 const struct tmk_task *task, u64 time)
{
	struct tmk_event event = { .has = TMK_HAS_IP | TMK_HAS_TIME,
				   .mode = TMK_MODE_USER,
				   .time = time,
				   .earliest = time,
				   .latest = time };
	bool is_user = false;

	for (u32 i = 0; stack && i < stack->count; i++) {
		event.ip = stack->ip[i];
		if (event.ip >= PERF_CONTEXT_MAX)
			is_user = event.ip == PERF_CONTEXT_USER;
		else if (is_user)
			tmk_locate(locator, &event, task->ids.pid);
	}
}

static void locate_waits(void *task, void *value, void *locator)
{
	const struct tmk_wait *wait;
	const GArray *list = value;

	tmk_array_for_each(wait, list)
		locate_stack(locator, wait->stack, task,
			     wait->period.until ?: wait->period.from);
}

/* One block at a time, since all may not fit in memory. */
static int locate_block(struct tmk_query *query, struct tmk_locator *locator,
			const struct tmk_wait_block *block,
			struct tmk_error *err)
{
	const struct tmk_stack_sample *sample;
	struct tmk_waits waits;
	int ret;

	tmk_waits_init(&waits);
	ret = tmk_marker_read_wait_block(query->capture, query->tasks, block,
					 &waits, query->notes, err);
	g_hash_table_foreach(waits.by_task, locate_waits, locator);
	tmk_array_for_each(sample, waits.samples)
		locate_stack(locator, sample->stack, sample->task,
			     sample->time);
	tmk_waits_deinit(&waits);
	return ret;
}

int tmk_load_programs_of_stacks(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_locator *locator = tmk_locator_create(&query->images, false);
	const struct tmk_wait_block *block;
	int ret = 0;

	tmk_array_for_each(block, query->sideband->wait_blocks)
		if (!ret && !block->is_of_throttles)
			ret = locate_block(query, locator, block, err);
	tmk_locator_destroy(locator);
	return ret;
}
