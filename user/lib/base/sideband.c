// SPDX-License-Identifier: GPL-2.0-only
#include "base/sideband.h"

#include "base/focus.h"

static void free_cpu(void *events)
{
	if (events)
		g_array_unref(events);
}

static unsigned int hash_ids(const void *key)
{
	const struct tmk_ids *ids = key;

	return ids->pid * 31 + ids->tid;
}

static gboolean equal_ids(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct tmk_ids));
}

void tmk_sideband_init(struct tmk_sideband *sideband)
{
	*sideband = (struct tmk_sideband){
		.focus.until = TMK_TIME_MAX,
		.traced = tmk_array_new(struct tmk_ids),
		.tasks = tmk_array_new(struct tmk_task_event),
		.maps = tmk_array_new(struct tmk_map_event),
		.pokes = tmk_array_new(struct tmk_poke),
		.build_ids = g_hash_table_new(g_str_hash, g_str_equal),
		.strings = g_string_chunk_new(4096),
		.seen = g_hash_table_new_full(hash_ids, equal_ids, g_free,
					      NULL),
	};
	memset(sideband->just_seen, 0xff, sizeof(sideband->just_seen));
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		sideband->sched[origin] =
			g_ptr_array_new_with_free_func(free_cpu);
}

void tmk_sideband_deinit(struct tmk_sideband *sideband)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		g_ptr_array_unref(sideband->sched[origin]);
	g_array_unref(sideband->traced);
	g_array_unref(sideband->tasks);
	g_array_unref(sideband->maps);
	g_array_unref(sideband->pokes);
	g_hash_table_unref(sideband->build_ids);
	g_hash_table_unref(sideband->seen);
	g_string_chunk_free(sideband->strings);
}

void tmk_sideband_add_sched(struct tmk_sideband *sideband,
			    enum tmk_origin origin, u32 cpu,
			    const struct tmk_sched_event *event)
{
	GPtrArray *cpus = sideband->sched[origin];

	if (cpu >= TMK_MAX_CPUS)
		return;
	if (cpu >= cpus->len)
		g_ptr_array_set_size(cpus, (int)cpu + 1);
	if (!cpus->pdata[cpu])
		cpus->pdata[cpu] = tmk_array_new(struct tmk_sched_event);
	if (tmk_focus_admits(sideband, origin, cpus->pdata[cpu], event))
		g_array_append_vals(cpus->pdata[cpu], event, 1);
	sideband->events++;
}

void tmk_sideband_add_task(struct tmk_sideband *sideband,
			   const struct tmk_task_event *event)
{
	if (!event->ids.tid || event->ids.tid == TMK_NO_ID)
		return;
	g_array_append_vals(sideband->tasks, event, 1);
	sideband->events++;
}

void tmk_sideband_add_map(struct tmk_sideband *sideband,
			  const struct tmk_map_event *event)
{
	g_array_append_vals(sideband->maps, event, 1);
	sideband->events++;
}

void tmk_sideband_meet(struct tmk_sideband *sideband, enum tmk_origin origin,
		       struct tmk_ids ids, u64 time)
{
	struct tmk_task_event event = {
		.time = time,
		.kind = TMK_TASK_SEEN,
		.origin = origin,
		.ids = ids,
	};

	if (ids.pid == TMK_NO_ID || g_hash_table_contains(sideband->seen, &ids))
		return;
	g_hash_table_add(sideband->seen, g_memdup2(&ids, sizeof(ids)));
	tmk_sideband_add_task(sideband, &event);
}

/* Each kind of event begins with its time. */
static int compare_times(const void *a, const void *b)
{
	return tmk_compare(*(const u64 *)a, *(const u64 *)b);
}

static void sort_by_time(GArray *events)
{
	size_t size = g_array_get_element_size(events);

	/* Most lists are in order already, and sorting takes a copy. */
	for (size_t i = 1; i < events->len; i++) {
		const char *event = events->data + i * size;

		if (compare_times(event - size, event) > 0) {
			g_array_sort(events, compare_times);
			return;
		}
	}
}

void tmk_sideband_sort(struct tmk_sideband *sideband)
{
	GPtrArray *cpus = sideband->sched[TMK_FROM_PERF];

	/* Markers come from one ring a CPU, and so are in order. */
	for (unsigned int cpu = 0; cpu < cpus->len; cpu++)
		if (cpus->pdata[cpu])
			sort_by_time(cpus->pdata[cpu]);
	sort_by_time(sideband->tasks);
	sort_by_time(sideband->maps);
	sort_by_time(sideband->pokes);
}
