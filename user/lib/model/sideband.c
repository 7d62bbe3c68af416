// SPDX-License-Identifier: GPL-2.0-only
#include "model/sideband.h"

#define NEWS_KEY_SIZE offsetof(struct tmk_task_news, cgroup)
#define FILE_KEY_SIZE offsetof(struct tmk_mapped_file, pid)

static unsigned int hash_news(const void *news)
{
	return tmk_hash_words(news, NEWS_KEY_SIZE);
}

static gboolean equal_news(const void *a, const void *b)
{
	return !memcmp(a, b, NEWS_KEY_SIZE);
}

static unsigned int hash_file(const void *file)
{
	return tmk_hash_words(file, FILE_KEY_SIZE);
}

static gboolean equal_files(const void *a, const void *b)
{
	return !memcmp(a, b, FILE_KEY_SIZE);
}

static unsigned int hash_ids(const void *key)
{
	return tmk_hash(GPOINTER_TO_SIZE(key), 32);
}

void tmk_sideband_init(struct tmk_sideband *sideband)
{
	*sideband = (struct tmk_sideband){
		.traced = g_hash_table_new(hash_ids, NULL),
		.tasks = tmk_array_new(struct tmk_task_event),
		.maps = tmk_array_new(struct tmk_mapping),
		.pokes = tmk_array_new(struct tmk_poke),
		.build_ids = g_hash_table_new(g_str_hash, g_str_equal),
		.news = g_hash_table_new_full(hash_news, equal_news, g_free,
					      NULL),
		.files = g_hash_table_new_full(hash_file, equal_files, g_free,
					       NULL),
		.strings = g_string_chunk_new(4096),
		.seen = g_hash_table_new(hash_ids, NULL),
	};
	memset(sideband->just_seen, 0xff, sizeof(sideband->just_seen));
	/* Markers come from one ring for each CPU, and so are in order. */
	tmk_switch_log_init(&sideband->switches[TMK_FROM_MARKERS], false);
	tmk_switch_log_init(&sideband->switches[TMK_FROM_PERF], true);
}

void tmk_sideband_deinit(struct tmk_sideband *sideband)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_switch_log_deinit(&sideband->switches[origin]);
	g_hash_table_unref(sideband->traced);
	g_array_unref(sideband->tasks);
	g_array_unref(sideband->maps);
	g_array_unref(sideband->pokes);
	g_hash_table_unref(sideband->build_ids);
	g_hash_table_unref(sideband->news);
	g_hash_table_unref(sideband->files);
	g_hash_table_unref(sideband->seen);
	g_string_chunk_free(sideband->strings);
}

static void *intern(GHashTable *set, const void *value, size_t size)
{
	void *copy = g_hash_table_lookup(set, value);

	if (!copy) {
		copy = g_memdup2(value, size);
		g_hash_table_add(set, copy);
	}
	return copy;
}

void tmk_sideband_add_task(struct tmk_sideband *sideband, u64 time,
			   struct tmk_ids ids, const struct tmk_task_news *news)
{
	struct tmk_task_event event = { .time = time, .ids = ids };

	if (!ids.tid || ids.tid == TMK_NO_ID)
		return;
	event.news = intern(sideband->news, news, sizeof(*news));
	g_array_append_val(sideband->tasks, event);
	if (news->kind == TMK_TASK_FORK)
		g_hash_table_add(sideband->seen, tmk_ids_key(ids));
	sideband->events++;
}

void tmk_sideband_add_map(struct tmk_sideband *sideband, struct tmk_mapping map,
			  const struct tmk_mapped_file *file)
{
	struct tmk_mapped_file *copy =
		intern(sideband->files, file, sizeof(*file));

	copy->pid = map.pid;
	map.file = copy;
	g_array_append_val(sideband->maps, map);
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
	tmk_array_sort_by_time(sideband->tasks);
	tmk_array_sort_by_time(sideband->maps);
	tmk_array_sort_by_time(sideband->pokes);
}
