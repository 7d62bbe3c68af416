// SPDX-License-Identifier: GPL-2.0-only
#include "model/sideband.h"

static unsigned int hash_ids(const void *key)
{
	return tmk_hash(GPOINTER_TO_SIZE(key), 32);
}

void tmk_sideband_init(struct tmk_sideband *sideband)
{
	*sideband = (struct tmk_sideband){
		.perf_clockid = TMK_NO_CLOCKID,
		.calls = tmk_array_new(struct tmk_timed_call),
		.wait_blocks = tmk_array_new(struct tmk_wait_block),
		.switchers = g_hash_table_new(NULL, NULL),
		.remote_accounts = tmk_array_new(struct tmk_account),
		.traced = g_hash_table_new(hash_ids, NULL),
		.tasks = tmk_array_new(struct tmk_task_event),
		.maps = tmk_array_new(struct tmk_mapping),
		.lost_maps = tmk_array_new(struct tmk_lost_maps),
		.data_maps = tmk_array_new(struct tmk_mapping),
		.pokes = tmk_array_new(struct tmk_poke),
		.new_text = tmk_array_new(struct tmk_region),
		.build_ids = g_hash_table_new(g_str_hash, g_str_equal),
		.news = tmk_set_new(struct tmk_task_news, cgroup),
		.files = tmk_set_new(struct tmk_mapped_file, pid),
		.strings = g_string_chunk_new(4096),
		.names = tmk_names_create(),
		.seen = g_hash_table_new(hash_ids, NULL),
	};
	memset(sideband->just_seen, 0xff, sizeof(sideband->just_seen));
	tmk_switch_log_init(&sideband->switches[TMK_FROM_MARKERS],
			    TMK_LOG_MARKERS, sideband);
	tmk_switch_log_init(&sideband->activity[TMK_FROM_MARKERS],
			    TMK_LOG_MARKER_ACTIVITY, sideband);
	tmk_switch_log_init(&sideband->switches[TMK_FROM_PERF],
			    TMK_LOG_SWITCH_RECORDS, sideband);
	tmk_switch_log_init(&sideband->activity[TMK_FROM_PERF],
			    TMK_LOG_ACTIVITY_TRACEPOINTS, sideband);
	tmk_switch_log_init(&sideband->unplaced_switches,
			    TMK_LOG_UNPLACED_RECORDS, sideband);
}

void tmk_sideband_deinit(struct tmk_sideband *sideband)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++) {
		tmk_switch_log_deinit(&sideband->switches[origin]);
		tmk_switch_log_deinit(&sideband->activity[origin]);
	}
	tmk_switch_log_deinit(&sideband->unplaced_switches);
	g_hash_table_unref(sideband->switchers);
	g_hash_table_unref(sideband->traced);
	g_array_unref(sideband->remote_accounts);
	g_array_unref(sideband->calls);
	g_array_unref(sideband->wait_blocks);
	g_array_unref(sideband->tasks);
	g_array_unref(sideband->maps);
	g_array_unref(sideband->lost_maps);
	g_array_unref(sideband->data_maps);
	g_array_unref(sideband->pokes);
	g_array_unref(sideband->new_text);
	g_hash_table_unref(sideband->build_ids);
	tmk_set_destroy(sideband->news);
	tmk_set_destroy(sideband->files);
	g_hash_table_unref(sideband->seen);
	g_string_chunk_free(sideband->strings);
	tmk_names_destroy(sideband->names);
}

void tmk_sideband_add_task(struct tmk_sideband *sideband, u64 time,
			   struct tmk_ids ids, const struct tmk_task_news *news)
{
	struct tmk_task_event event = { .time = time, .ids = ids };

	if (!ids.tid || ids.tid == TMK_NO_ID)
		return;
	event.news = tmk_set_get(sideband->news, news);
	g_array_append_val(sideband->tasks, event);
	if (news->kind == TMK_TASK_FORK)
		g_hash_table_add(sideband->seen, tmk_ids_key(ids));
	/* These ids are another task's if they come again. */
	if (news->kind == TMK_TASK_DEAD) {
		g_hash_table_remove(sideband->seen, tmk_ids_key(ids));
		sideband->just_seen[ids.tid % ARRAY_SIZE(sideband->just_seen)]
			.tid = TMK_NO_ID;
	}
	sideband->events++;
}

void tmk_sideband_add_map(struct tmk_sideband *sideband, struct tmk_mapping map,
			  const struct tmk_mapped_file *file)
{
	struct tmk_mapped_file *copy = tmk_set_get(sideband->files, file);

	copy->pid = map.pid;
	map.file = copy;
	g_array_append_val(file->is_data ? sideband->data_maps : sideband->maps,
			   map);
	sideband->events++;
}

void tmk_sideband_meet(struct tmk_sideband *sideband, enum tmk_origin origin,
		       struct tmk_ids ids, u64 time)
{
	struct tmk_task_news news = { .kind = TMK_TASK_SEEN, .origin = origin };

	if (g_hash_table_add(sideband->seen, tmk_ids_key(ids)))
		tmk_sideband_add_task(sideband, time, ids, &news);
}

void tmk_sideband_sort(struct tmk_sideband *sideband)
{
	g_hash_table_remove_all(sideband->seen);
	tmk_array_sort(sideband->calls);
	tmk_array_sort(sideband->tasks);
	tmk_array_sort(sideband->maps);
	tmk_array_sort(sideband->data_maps);
	tmk_array_sort(sideband->pokes);
}
