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
/* The kernel gives out no pid from here on. */
#define PID_LIMIT (1 << 22)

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
static void put_fork(GString *to, struct tmk_ids ids, struct tmk_ids parent,
		     u64 time)
{
	size_t start = begin_record(to);

	tmk_put_u32(to, ids.pid);
	tmk_put_u32(to, parent.pid);
	tmk_put_u32(to, ids.tid);
	tmk_put_u32(to, parent.tid);
	tmk_put_u64(to, time);
	tmk_inject_trailer(to, ids, time, 0);
	end_record(to, start, PERF_RECORD_FORK, 0);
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
	const struct tmk_inject *inject;
	const struct tmk_query *query;
	GHashTable *listed; /* address spaces and paths */
	GHashTable *pids; /* that the file has for each process */
	struct tmk_set
		*forks; /* struct fork: those that must hand down mappings */
	GString *records;
	GString *build_ids;
};

struct fork {
	u64 pid; /* of the child */
	u64 time;
};

/* A process with no rows is in the file only for its children, under a made-up pid. */
static u32 pid_in_file(struct lister *l, u32 pid)
{
	void *key = GUINT_TO_POINTER(pid);
	u32 made_up = PID_LIMIT + g_hash_table_size(l->pids);

	if (!g_hash_table_contains(l->pids, key))
		g_hash_table_insert(l->pids, key, GUINT_TO_POINTER(made_up));
	return GPOINTER_TO_UINT(g_hash_table_lookup(l->pids, key));
}

static void list_map(struct lister *l, const struct tmk_mapping *map)
{
	GHashTable *build_ids = l->query->sideband->build_ids;
	const char *path = map->file->path, *id;

	if (map->file->is_symbol)
		put_ksymbol(l->records, map);
	else
		put_map(l->records, pid_in_file(l, map->pid), map,
			map->file->build_id ?:
				g_hash_table_lookup(build_ids, path));
	if (g_str_has_prefix(path, TMK_KERNEL_DSO))
		path = TMK_KERNEL_DSO;
	id = g_hash_table_lookup(build_ids, path);
	if (id && g_hash_table_add(l->listed, (void *)path))
		put_build_id(l->build_ids, path, id, map->pid == TMK_NO_ID);
}

/* Lists what @pid mapped itself, up to @until, and notes the fork that gave it the rest. */
static void list_maps(struct lister *l, u32 pid, struct tmk_period period,
		      u64 until)
{
	g_autoptr(GArray) maps = tmk_array_new(struct tmk_mapping);
	struct fork fork = { pid, TMK_TIME_MAX };
	const struct tmk_mapping *map;

	tmk_spaces_list(l->query->images.data_spaces, pid, period, l->listed,
			maps);
	tmk_spaces_list(l->query->images.spaces, pid, period, l->listed, maps);
	tmk_array_for_each(map, maps) {
		if (map->pid == pid && map->time <= until) {
			list_map(l, map);
		} else if (map->pid != pid && map->time != fork.time) {
			fork.time = map->time;
			tmk_set_get(l->forks, &fork);
		}
	}
}

static void list_task(struct lister *l, const struct tmk_task *task)
{
	void *pid = GUINT_TO_POINTER(task->ids.pid);

	for (u32 i = 0; i < task->identity_count; i++) {
		const struct tmk_identity *identity = &task->identities[i];
		const struct tmk_period *period =
			g_hash_table_lookup(l->inject->users.periods, identity);

		if (!period)
			continue;
		g_hash_table_insert(l->pids, pid, pid);
		tmk_inject_comm(l->records, task->ids, identity->comm,
				MAX(identity->since, task->born));
		if (task->ids.pid != TMK_NO_ID)
			list_maps(l, task->ids.pid, *period, TMK_TIME_MAX);
	}
}

static bool hands_down_maps(const struct lister *l,
			    const struct tmk_task_event *event)
{
	return event->news->kind == TMK_TASK_FORK &&
	       event->news->origin == TMK_FROM_PERF &&
	       event->ids.pid == event->ids.tid &&
	       tmk_set_find(l->forks,
			    &(struct fork){ event->ids.pid, event->time });
}

/* The last fork comes first: it needs the most of its parent, and may need an earlier fork. */
static void list_parents(struct lister *l)
{
	const GArray *events = l->query->sideband->tasks;

	for (unsigned int i = events->len; i--;) {
		const struct tmk_task_event *event =
			&g_array_index(events, struct tmk_task_event, i);

		if (hands_down_maps(l, event))
			list_maps(l, event->news->parent.pid,
				  (struct tmk_period){ event->time,
						       event->time },
				  tmk_minus(event->time, 1));
	}
}

static struct tmk_ids parent_in_file(struct lister *l,
				     const struct tmk_task_event *event)
{
	struct tmk_ids ids = event->ids, parent = event->news->parent;
	u32 pid = ids.pid == ids.tid ? 0 : ids.pid;

	if (tmk_inject_has_rows(l->inject, tmk_tasks_find(l->query->tasks,
							  parent, event->time)))
		return parent;
	if (hands_down_maps(l, event))
		pid = pid_in_file(l, parent.pid);
	return (struct tmk_ids){ pid, pid };
}

static void list_fork(struct lister *l, const struct tmk_task_event *event,
		      GString *to)
{
	const struct tmk_task *task =
		tmk_tasks_find(l->query->tasks, event->ids, event->time);
	struct tmk_ids ids = event->ids;
	struct tmk_owner owner;

	if (hands_down_maps(l, event))
		ids.pid = ids.tid = pid_in_file(l, ids.pid);
	else if (!tmk_inject_has_rows(l->inject, task))
		return;
	put_fork(to, ids, parent_in_file(l, event), event->time);
	owner = task ? tmk_task_owner(task, event->time) : TMK_NOBODY;
	if (task &&
	    g_hash_table_contains(l->inject->users.periods, owner.identity))
		tmk_inject_comm(to, ids, owner.identity->comm, event->time);
}

/* Mappings are inherited in the order of perf's own records. */
static void list_forks(struct lister *l, GString *to)
{
	const struct tmk_sideband *sideband = l->query->sideband;
	const struct tmk_task_event *event;

	tmk_array_for_each(event, sideband->tasks)
		if (event->news->kind == TMK_TASK_FORK &&
		    (event->news->origin == TMK_FROM_PERF ||
		     !sideband->maps->len))
			list_fork(l, event, to);
}

void tmk_inject_tasks(const struct tmk_inject *inject, GString *records,
		      GString *build_ids)
{
	const GPtrArray *tasks = inject->query->tasks->all;
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) rest = g_string_new(NULL);
	void *kernel = GUINT_TO_POINTER(TMK_NO_ID);
	struct lister l = {
		.inject = inject,
		.query = inject->query,
		.listed = listed,
		.pids = pids,
		.forks = tmk_set_create(sizeof(struct fork),
					sizeof(struct fork)),
		.records = rest,
		.build_ids = build_ids,
	};

	g_hash_table_insert(pids, kernel, kernel);
	if (inject->users.kernel)
		list_maps(&l, TMK_NO_ID, (struct tmk_period){ 0, TMK_TIME_MAX },
			  TMK_TIME_MAX);
	for (unsigned int i = 0; i < tasks->len; i++)
		list_task(&l, tasks->pdata[i]);
	list_parents(&l);
	/* A fork precedes the other records of its time. */
	list_forks(&l, records);
	tmk_put(records, rest->str, rest->len);
	tmk_set_destroy(l.forks);
}
