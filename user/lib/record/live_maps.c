// SPDX-License-Identifier: GPL-2.0-only
#include "record/live_maps.h"

#include <signal.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "record/processes.h"
#include "record/system.h"

#define FOREVER UINT64_MAX
/* Nothing tells of munmap(), so a JIT compiler's mappings could add up without end. */
#define MAX_MAPS 4096

void tmk_live_maps_init(struct tmk_live_maps *maps)
{
	maps->by_pid = g_hash_table_new_full(NULL, NULL, NULL,
					     (GDestroyNotify)g_array_unref);
	tmk_live_files_init(&maps->files);
}

void tmk_live_maps_deinit(struct tmk_live_maps *maps)
{
	g_hash_table_unref(maps->by_pid);
	tmk_live_files_deinit(&maps->files);
}

static void clear_map(void *map)
{
	tmk_live_file_put(((struct tmk_live_map *)map)->file);
}

static GArray *list_of(const struct tmk_live_maps *maps, u32 pid)
{
	return g_hash_table_lookup(maps->by_pid, GUINT_TO_POINTER(pid));
}

static struct tmk_live_map *map_at(const GArray *list, size_t index)
{
	return &g_array_index(list, struct tmk_live_map, index);
}

static void make_room(GArray *list)
{
	size_t oldest = 0;

	while (oldest < list->len && map_at(list, oldest)->file &&
	       map_at(list, oldest)->until == FOREVER)
		oldest++;
	g_array_remove_index(list, oldest < list->len ? oldest : 0);
}

static void append(struct tmk_live_maps *maps, u32 pid, struct tmk_live_map map)
{
	GArray *list = list_of(maps, pid);

	if (!list) {
		list = tmk_array_new(struct tmk_live_map);
		g_array_set_clear_func(list, clear_map);
		g_hash_table_insert(maps->by_pid, GUINT_TO_POINTER(pid), list);
	}
	tmk_live_file_get(map.file);
	if (list->len == MAX_MAPS)
		make_room(list);
	g_array_append_val(list, map);
}

/* One that is covered in part stays, since the later one is found first. */
static void end_within(GArray *list, u64 start, u64 end, u64 time)
{
	struct tmk_live_map *map;

	if (!list)
		return;
	tmk_array_for_each(map, list)
		if (map->start >= start && map->end <= end)
			map->until = MIN(map->until, time);
}

void tmk_live_maps_add(struct tmk_live_maps *maps, u32 pid,
		       struct tmk_live_map map, const struct tmk_file_id *id)
{
	end_within(list_of(maps, pid), map.start, map.end, map.from);
	map.until = FOREVER;
	map.file = tmk_live_files_find(&maps->files, id);
	append(maps, pid, map);
}

void tmk_live_maps_clear(struct tmk_live_maps *maps, u32 pid, u64 time)
{
	end_within(list_of(maps, pid), 0, UINT64_MAX, time);
}

void tmk_live_maps_fork(struct tmk_live_maps *maps, u32 pid, u32 parent,
			u64 time)
{
	const GArray *list = list_of(maps, parent);

	tmk_live_maps_clear(maps, pid, time);
	for (size_t i = 0; list && i < list->len; i++) {
		struct tmk_live_map map = *map_at(list, i);

		map.from = time;
		map.saved_in = 0;
		if (map.until == FOREVER)
			append(maps, pid, map);
	}
}

/* As in "7f00-7f80 r-xp 00026000 fe:00 1234   /lib/libc.so.6". */
static void add_line(struct tmk_live_maps *maps, u32 pid, u64 time, char *line)
{
	struct tmk_live_map map = { .from = time };
	struct tmk_file_id id = {};
	unsigned int major;

	map.start = strtoull(line, &line, 16);
	map.end = *line ? strtoull(line + 1, &line, 16) : 0;
	if (strlen(line) < strlen(" r-xp ") || line[3] != 'x')
		return;
	map.offset = strtoull(line + strlen(" r-xp "), &line, 16);
	major = strtoul(line, &line, 16);
	id.device = makedev(major, *line ? strtoul(line + 1, &line, 16) : 0);
	id.inode = strtoull(line, &line, 10);
	id.path = g_strchug(line);
	tmk_live_maps_add(maps, pid, map, &id);
}

/* A thread that has exited, as the first one may have, shows no mappings. */
void tmk_live_maps_read(struct tmk_live_maps *maps, u32 pid, u64 time)
{
	g_autoptr(GArray) threads = tmk_process_threads(pid);
	const u32 *tid;

	tmk_live_maps_clear(maps, pid, time);
	tmk_array_for_each(tid, threads) {
		g_autofree char *path = g_strdup_printf("/proc/%u/maps", *tid);
		g_autofree char *text = tmk_system_read(path, NULL);
		char *rest = text, *line;

		if (!text || !*text)
			continue;
		while ((line = strsep(&rest, "\n")))
			add_line(maps, pid, time, line);
		return;
	}
}

void tmk_live_maps_read_again(struct tmk_live_maps *maps, u64 time)
{
	unsigned int count;
	g_autofree void **pids =
		g_hash_table_get_keys_as_array(maps->by_pid, &count);

	for (unsigned int i = 0; i < count; i++)
		tmk_live_maps_read(maps, GPOINTER_TO_UINT(pids[i]), time);
}

void tmk_live_maps_forget(struct tmk_live_maps *maps, u64 horizon, u64 now)
{
	GHashTableIter iter;
	void *pid, *value;

	g_hash_table_iter_init(&iter, maps->by_pid);
	while (g_hash_table_iter_next(&iter, &pid, &value)) {
		GArray *list = value;

		if (kill(GPOINTER_TO_INT(pid), 0) && errno == ESRCH)
			end_within(list, 0, UINT64_MAX, now);
		for (size_t i = list->len; i--;)
			if (map_at(list, i)->until < horizon)
				g_array_remove_index(list, i);
		if (!list->len)
			g_hash_table_iter_remove(&iter);
	}
	tmk_live_files_tidy(&maps->files);
}

struct tmk_live_map *tmk_live_maps_find(const struct tmk_live_maps *maps,
					u32 pid, u64 time, u64 address)
{
	const GArray *list = list_of(maps, pid);

	for (size_t i = list ? list->len : 0; i--;) {
		struct tmk_live_map *map = map_at(list, i);

		if (address >= map->start && address < map->end &&
		    time >= map->from && time < map->until)
			return map;
	}
	return NULL;
}
