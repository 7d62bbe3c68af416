// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks and mappings as perf's records. perf sorts them by time. There are no
 * EXIT records, as a task still runs after its own.
 */
#include <sys/mman.h>

#include "attrib/evidence.h"
#include "base/text.h"
#include "output/inject.h"

#define BUILD_ID_SIZE 20
#define MISC_BUILD_ID_SIZE BIT(15)
/* A record's size has 16 bits. */
#define MAX_NAME (PATH_MAX - 1)

static size_t begin_record(GString *to)
{
	tmk_put_u64(to, 0);
	return to->len - sizeof(u64);
}

static void end_record(GString *to, size_t start, u32 type, u16 misc)
{
	u64 header = htole64(tmk_record_header(type, misc, to->len - start));

	memcpy(to->str + start, &header, sizeof(header));
}

static void put_ids(GString *to, struct tmk_ids ids)
{
	tmk_put_u32(to, ids.pid);
	tmk_put_u32(to, ids.tid);
}

static void put_name(GString *to, const char *name)
{
	size_t length = strnlen(name, MAX_NAME);

	tmk_put(to, name, length);
	tmk_put_zeros(to, sizeof(u64) - length % sizeof(u64));
}

/* To perf an id of 0 stands for the first event, whichever that is. */
static void put_trailer(GString *to, struct tmk_ids ids, u64 time)
{
	put_ids(to, ids);
	tmk_put_u64(to, time);
	tmk_put_u64(to, 0); /* cpu */
	tmk_put_u64(to, 0); /* id */
}

/* perf prints a name as it is. */
static void put_comm(GString *to, struct tmk_ids ids, const char *comm,
		     u64 time)
{
	g_autofree char *safe = NULL;
	size_t start;

	if (!comm)
		return;
	safe = tmk_text_for_terminal(comm);
	start = begin_record(to);
	put_ids(to, ids);
	put_name(to, safe);
	put_trailer(to, ids, time);
	end_record(to, start, PERF_RECORD_COMM, 0);
}

/* perf begins the thread anew, with its parent's mappings and name. */
static void put_fork(GString *to, const struct tmk_task_event *event,
		     const struct tmk_tasks *tasks)
{
	const struct tmk_task *task =
		tmk_tasks_find(tasks, event->ids, event->time);
	size_t start = begin_record(to);

	tmk_put_u32(to, event->ids.pid);
	tmk_put_u32(to, event->parent.pid);
	tmk_put_u32(to, event->ids.tid);
	tmk_put_u32(to, event->parent.tid);
	tmk_put_u64(to, event->time);
	put_trailer(to, event->ids, event->time);
	end_record(to, start, PERF_RECORD_FORK, 0);
	if (task)
		put_comm(to, event->ids,
			 tmk_task_owner(task, event->time).identity->comm,
			 event->time);
}

/* Its bytes, padded, and then their number. */
static void parse_build_id(const char *hex, u8 id[BUILD_ID_SIZE + 1])
{
	size_t size = MIN(strlen(hex) / 2, BUILD_ID_SIZE);

	for (size_t i = 0; i < size; i++)
		id[i] = g_ascii_xdigit_value(hex[2 * i]) * 16 +
			g_ascii_xdigit_value(hex[2 * i + 1]);
	id[BUILD_ID_SIZE] = size;
}

static void put_map(GString *to, const struct tmk_map_event *map)
{
	bool is_kernel = map->pid == TMK_NO_ID;
	struct tmk_ids ids = { map->pid, is_kernel ? 0 : map->pid };
	u8 id[BUILD_ID_SIZE + 1] = {};
	size_t start = begin_record(to);

	parse_build_id(map->build_id ?: "", id);
	put_ids(to, ids);
	tmk_put_u64(to, map->start);
	tmk_put_u64(to, map->size);
	tmk_put_u64(to, map->offset);
	tmk_put_u32(to, id[BUILD_ID_SIZE]);
	tmk_put(to, id, BUILD_ID_SIZE);
	tmk_put_u32(to, PROT_READ | PROT_EXEC);
	tmk_put_u32(to, MAP_PRIVATE);
	put_name(to, map->path);
	put_trailer(to, ids, map->time);
	end_record(
		to, start, PERF_RECORD_MMAP2,
		(is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(map->build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
}

void tmk_inject_sideband(const struct tmk_backdrop *backdrop, GString *to)
{
	const struct tmk_sideband *sideband = &backdrop->capture->sideband;
	const struct tmk_tasks *tasks = &backdrop->evidence->tasks;
	const struct tmk_identity *identity;
	const struct tmk_task_event *event;
	const struct tmk_map_event *map;

	/* Mappings are inherited in the order of perf's own records. */
	tmk_array_for_each(event, sideband->tasks)
		if (event->kind == TMK_TASK_FORK &&
		    (event->origin == TMK_FROM_PERF || !sideband->maps->len))
			put_fork(to, event, tasks);
	for (unsigned int i = 0; i < tasks->all->len; i++) {
		const struct tmk_task *task = tasks->all->pdata[i];

		tmk_array_for_each(identity, task->identities)
			put_comm(to, task->ids, identity->comm,
				 MAX(identity->since, task->born));
	}
	tmk_array_for_each(map, sideband->maps)
		put_map(to, map);
}

static bool is_kernel_path(const struct tmk_sideband *sideband,
			   const char *path)
{
	const struct tmk_map_event *map;

	tmk_array_for_each(map, sideband->maps)
		if (map->pid == TMK_NO_ID && g_str_has_prefix(map->path, path))
			return true;
	return false;
}

void tmk_inject_build_ids(const struct tmk_sideband *sideband, GString *to)
{
	g_autoptr(GList)
		paths = g_list_sort(g_hash_table_get_keys(sideband->build_ids),
				    (GCompareFunc)strcmp);

	for (const GList *path = paths; path; path = path->next) {
		u8 id[BUILD_ID_SIZE + sizeof(u32)] = {};
		size_t start = begin_record(to);

		parse_build_id(g_hash_table_lookup(sideband->build_ids,
						   path->data),
			       id);
		tmk_put_u32(to, TMK_NO_ID); /* the host, and no guest */
		tmk_put(to, id, sizeof(id));
		put_name(to, path->data);
		end_record(to, start, 0,
			   MISC_BUILD_ID_SIZE |
				   (is_kernel_path(sideband, path->data) ?
					    PERF_RECORD_MISC_KERNEL :
					    PERF_RECORD_MISC_USER));
	}
}
