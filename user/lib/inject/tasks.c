// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks and mappings as perf's records. perf sorts them by time. There are no
 * EXIT records, as a task still runs after its own.
 */
#include <sys/mman.h>

#include "inject/inject.h"
#include "model/kernel.h"
#include "model/spaces.h"
#include "util/text.h"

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

void tmk_inject_trailer(GString *to, struct tmk_ids ids, u64 time, int cpu)
{
	put_ids(to, ids);
	tmk_put_u64(to, time);
	tmk_put_u64(to, cpu);
	tmk_put_u64(to, TMK_KIND_ID(TMK_KIND_SIDEBAND));
}

/* perf prints a name as it is. */
void tmk_inject_comm(GString *to, struct tmk_ids ids, const char *comm,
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
	tmk_inject_trailer(to, ids, time, 0);
	end_record(to, start, PERF_RECORD_COMM, 0);
}

bool tmk_inject_has_rows(const struct tmk_inject *inject,
			 const struct tmk_task *task)
{
	for (u32 i = 0; task && i < task->identity_count; i++)
		if (g_hash_table_contains(inject->users.periods,
					  &task->identities[i]))
			return true;
	return false;
}

/* perf begins the thread anew, with its parent's mappings and name. */
static void put_fork(GString *to, const struct tmk_task_event *event,
		     const struct tmk_inject *inject)
{
	const struct tmk_tasks *tasks = inject->output.recording.tasks;
	const struct tmk_task *task =
		tmk_tasks_find(tasks, event->ids, event->time);
	struct tmk_ids ids = event->ids, parent = event->news->parent;
	struct tmk_owner owner;
	size_t start;

	if (!tmk_inject_has_rows(inject, task))
		return;
	if (!tmk_inject_has_rows(inject,
				 tmk_tasks_find(tasks, parent, event->time)))
		parent.pid = parent.tid = ids.pid == ids.tid ? 0 : ids.pid;
	start = begin_record(to);
	tmk_put_u32(to, ids.pid);
	tmk_put_u32(to, parent.pid);
	tmk_put_u32(to, ids.tid);
	tmk_put_u32(to, parent.tid);
	tmk_put_u64(to, event->time);
	tmk_inject_trailer(to, ids, event->time, 0);
	end_record(to, start, PERF_RECORD_FORK, 0);
	owner = tmk_task_owner(task, event->time);
	if (g_hash_table_contains(inject->users.periods, owner.identity))
		tmk_inject_comm(to, ids, owner.identity->comm, event->time);
}

/* Its bytes, padded, and then their number. */
static void parse_build_id(const char *hex, u8 id[BUILD_ID_SIZE + 1])
{
	g_autoptr(GByteArray) bytes = tmk_unhex(hex);

	id[BUILD_ID_SIZE] = MIN(bytes->len, BUILD_ID_SIZE);
	if (bytes->len)
		memcpy(id, bytes->data, id[BUILD_ID_SIZE]);
}

static void put_map(GString *to, u32 pid, const struct tmk_mapping *map,
		    const char *build_id)
{
	bool is_kernel = pid == TMK_NO_ID;
	struct tmk_ids ids = { pid, is_kernel ? 0 : pid };
	u8 id[BUILD_ID_SIZE + 1] = {};
	size_t start = begin_record(to);

	parse_build_id(build_id ?: "", id);
	put_ids(to, ids);
	tmk_put_u64(to, map->start);
	tmk_put_u64(to, map->size);
	tmk_put_u64(to, map->offset);
	if (build_id) {
		tmk_put_u32(to, id[BUILD_ID_SIZE]);
		tmk_put(to, id, BUILD_ID_SIZE);
	} else {
		tmk_put_u64(to, 0); /* the device */
		tmk_put_u64(to, map->file->inode);
		tmk_put_u64(to, map->file->generation);
	}
	tmk_put_u32(to,
		    PROT_READ | (map->file->is_data ? PROT_WRITE : PROT_EXEC));
	tmk_put_u32(to, MAP_PRIVATE);
	put_name(to, map->file->path);
	tmk_inject_trailer(to, ids, map->time, 0);
	end_record(
		to, start, PERF_RECORD_MMAP2,
		(is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
			(map->file->is_data ? PERF_RECORD_MISC_MMAP_DATA : 0));
}

static void put_ksymbol(GString *to, const struct tmk_mapping *map)
{
	size_t start = begin_record(to);
	u32 flags = *map->file->path ? 0 : PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;

	tmk_put_u64(to, map->start);
	tmk_put_u32(to, map->size);
	tmk_put_u32(to, PERF_RECORD_KSYMBOL_TYPE_OOL | flags << 16);
	put_name(to, map->file->path);
	tmk_inject_trailer(to, (struct tmk_ids){}, map->time, 0);
	end_record(to, start, PERF_RECORD_KSYMBOL, 0);
}

static void put_build_id(GString *to, const char *path, const char *hex,
			 bool is_kernel)
{
	u8 id[BUILD_ID_SIZE + sizeof(u32)] = {};
	size_t start = begin_record(to);

	parse_build_id(hex, id);
	tmk_put_u32(to, TMK_NO_ID); /* the host, and no guest */
	tmk_put(to, id, sizeof(id));
	put_name(to, path);
	end_record(to, start, 0,
		   MISC_BUILD_ID_SIZE | (is_kernel ? PERF_RECORD_MISC_KERNEL :
						     PERF_RECORD_MISC_USER));
}

struct lister {
	const struct tmk_recording *recording;
	GHashTable *listed; /* address spaces and paths */
	GString *records;
	GString *build_ids;
};

static void put_maps(struct lister *l, u32 pid, struct tmk_period period)
{
	GHashTable *build_ids = l->recording->sideband->build_ids;
	g_autoptr(GArray) maps = tmk_array_new(struct tmk_mapping);
	const struct tmk_mapping *map;

	tmk_spaces_list(l->recording->data_spaces, pid, period, l->listed,
			maps);
	tmk_spaces_list(l->recording->spaces, pid, period, l->listed, maps);
	tmk_array_for_each(map, maps) {
		const char *path = map->file->path, *id;

		if (map->file->is_symbol)
			put_ksymbol(l->records, map);
		else
			put_map(l->records, pid, map,
				map->file->build_id ?:
					g_hash_table_lookup(build_ids, path));
		if (g_str_has_prefix(path, TMK_KERNEL_DSO))
			path = TMK_KERNEL_DSO;
		id = g_hash_table_lookup(build_ids, path);
		if (id && g_hash_table_add(l->listed, (void *)path))
			put_build_id(l->build_ids, path, id, pid == TMK_NO_ID);
	}
}

void tmk_inject_tasks(const struct tmk_inject *inject, GString *records,
		      GString *build_ids)
{
	const struct tmk_recording *recording = &inject->output.recording;
	const struct tmk_inject_users *users = &inject->users;
	const struct tmk_sideband *sideband = recording->sideband;
	const struct tmk_tasks *tasks = recording->tasks;
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	struct lister lister = { recording, listed, records, build_ids };
	const struct tmk_task_event *event;

	/* Mappings are inherited in the order of perf's own records. */
	tmk_array_for_each(event, sideband->tasks)
		if (event->news->kind == TMK_TASK_FORK &&
		    (event->news->origin == TMK_FROM_PERF ||
		     !sideband->maps->len))
			put_fork(records, event, inject);
	if (users->kernel)
		put_maps(&lister, TMK_NO_ID,
			 (struct tmk_period){ 0, TMK_TIME_MAX });
	for (unsigned int i = 0; i < tasks->all->len; i++) {
		const struct tmk_task *task = tasks->all->pdata[i];

		for (u32 j = 0; j < task->identity_count; j++) {
			const struct tmk_identity *identity =
				&task->identities[j];
			const struct tmk_period *period =
				g_hash_table_lookup(users->periods, identity);

			if (!period)
				continue;
			tmk_inject_comm(records, task->ids, identity->comm,
					MAX(identity->since, task->born));
			if (task->ids.pid != TMK_NO_ID)
				put_maps(&lister, task->ids.pid, *period);
		}
	}
}
