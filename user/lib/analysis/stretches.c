// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stretches.h"

static struct tmk_stretch cut(const struct tmk_stretch *whole, u64 from,
			      u64 until)
{
	struct tmk_stretch part = *whole;

	part.begin = from;
	part.end = MIN(until, whole->end);
	part.has_begin &= part.begin == whole->begin;
	part.has_end &= part.end == whole->end;
	part.is_last &= part.end == whole->end;
	return part;
}

struct tmk_stretch tmk_identity_part(const struct tmk_stretch *whole, u64 from)
{
	const struct tmk_task *task = whole->task;
	struct tmk_owner owner = tmk_task_owner(task, from);
	const struct tmk_identity *next = owner.identity + 1;
	struct tmk_stretch part = cut(
		whole, from,
		next < task->identities + task->identity_count ? next->since :
								 TMK_TIME_MAX);

	part.owner = owner;
	return part;
}

/* The first throttle of @task that ends after @time, or NULL. */
static const struct tmk_throttle *find_throttle(const struct tmk_waits *waits,
						const struct tmk_task *task,
						u64 time)
{
	const GArray *list = g_hash_table_lookup(waits->throttles, task);
	const struct tmk_throttle *all;
	size_t index;

	if (!list)
		return NULL;
	all = (const void *)list->data;
	index = tmk_array_count_upto(list, struct tmk_throttle, period.from,
				     time);
	if (index && all[index - 1].period.until > time)
		index--;
	return index < list->len ? &all[index] : NULL;
}

struct tmk_stretch tmk_quota_part(const struct tmk_waits *waits,
				  const struct tmk_stretch *whole, u64 from,
				  const struct tmk_throttle **throttle)
{
	const struct tmk_throttle *next =
		tmk_waits_for_cpu(whole) ?
			find_throttle(waits, whole->task, from) :
			NULL;

	*throttle = next && next->period.from <= from ? next : NULL;
	if (!next)
		return cut(whole, from, TMK_TIME_MAX);
	return cut(whole, from,
		   *throttle ? next->period.until : next->period.from);
}

bool tmk_may_hide_throttle(const struct tmk_waits *waits,
			   const struct tmk_stretch *stretch)
{
	return tmk_waits_for_cpu(stretch) &&
	       (tmk_is_first_stretch(stretch) || stretch->is_open) &&
	       g_hash_table_contains(waits->throttles, stretch->task);
}
