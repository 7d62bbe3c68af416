// SPDX-License-Identifier: GPL-2.0-only
#include "why/html_lanes.h"

#include <stdlib.h>

struct thread {
	u64 task;
	struct tmk_owner owner;
	u64 duration;
	size_t order; /* in which they first appear */
	u32 depth; /* the least that it has */
	int lane;
};

static struct thread *get_thread(struct tmk_set *threads,
				 const struct tmk_task *task,
				 struct tmk_owner owner, u32 depth)
{
	struct thread *thread = tmk_set_get(threads, &(u64){ (uintptr_t)task });

	if (!thread->order) {
		thread->order = threads->count;
		thread->owner = owner;
		thread->depth = depth;
	}
	thread->depth = MIN(thread->depth, depth);
	return thread;
}

static int by_duration(const void *a, const void *b)
{
	const struct thread *x = *(void *const *)a, *y = *(void *const *)b;

	return tmk_compare(y->duration, x->duration) ?:
		       tmk_compare(x->order, y->order);
}

static int by_depth(const void *a, const void *b)
{
	const struct thread *x = *(void *const *)a, *y = *(void *const *)b;

	return tmk_compare(x->depth, y->depth) ?:
						 tmk_compare(x->order, y->order);
}

static void assign(struct tmk_lanes *lanes, struct thread *thread, int index)
{
	struct tmk_lane *lane = &lanes->lanes[index];

	thread->lane = index;
	if (!lane->threads++)
		lane->owner = thread->owner;
	lane->duration += thread->duration;
	lanes->count = index + 1;
}

static void assign_all(struct tmk_lanes *lanes)
{
	size_t count = lanes->threads->count;
	size_t own = count > TMK_MAX_LANES ? TMK_MAX_LANES - 1 : count;
	g_autofree void **sorted = g_new(void *, count);

	for (size_t i = 0; i < count; i++)
		sorted[i] = tmk_set_at(lanes->threads, i);
	/* The caller keeps the first lane, however little it did. */
	qsort(sorted + 1, count - 1, sizeof(*sorted), by_duration);
	qsort(sorted + 1, own - 1, sizeof(*sorted), by_depth);
	for (size_t i = 0; i < count; i++)
		assign(lanes, sorted[i], (int)MIN(i, own));
}

void tmk_lanes_init(struct tmk_lanes *lanes, const struct tmk_why *why)
{
	const struct tmk_why_row *part;

	*lanes = (struct tmk_lanes){ .threads = tmk_set_new(struct thread,
							    owner) };
	get_thread(lanes->threads, why->task,
		   tmk_task_owner(why->task, why->period.until), 0);
	tmk_array_for_each(part, why->timeline)
		get_thread(lanes->threads, part->task, part->owner, part->depth)
			->duration += part->duration;
	assign_all(lanes);
}

void tmk_lanes_deinit(struct tmk_lanes *lanes)
{
	tmk_set_destroy(lanes->threads);
}

int tmk_lane_of(const struct tmk_lanes *lanes, const struct tmk_why_row *part)
{
	const struct thread *thread =
		tmk_set_find(lanes->threads, &(u64){ (uintptr_t)part->task });

	return thread->lane;
}
