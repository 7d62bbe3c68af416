// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/tasks.h"

static void destroy_task(struct tmk_task *task)
{
	g_array_unref(task->identities);
	g_free(task);
}

static struct tmk_task *latest(const struct tmk_tasks *tasks, u32 tid)
{
	return g_hash_table_lookup(tasks->latest, GUINT_TO_POINTER(tid));
}

static struct tmk_identity *last_identity(const struct tmk_task *task)
{
	return &g_array_index(task->identities, struct tmk_identity,
			      task->identities->len - 1);
}

static u32 process_lifetime(struct tmk_tasks *tasks, u32 pid)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid)));
}

static struct tmk_task *add_task(struct tmk_tasks *tasks, struct tmk_ids ids,
				 u64 born)
{
	struct tmk_identity identity = {
		.lifetime = tasks->all->len + 1,
		.process_lifetime = process_lifetime(tasks, ids.pid),
	};
	struct tmk_task *task = g_new(struct tmk_task, 1);

	*task = (struct tmk_task){
		.ids = ids,
		.born = born,
		.identities = tmk_array_new(struct tmk_identity),
		.earlier = latest(tasks, ids.tid),
	};
	g_array_append_val(task->identities, identity);
	g_ptr_array_add(tasks->all, task);
	g_hash_table_insert(tasks->latest, GUINT_TO_POINTER(ids.tid), task);
	return task;
}

static bool contradicts(const char *known, const char *news)
{
	return known && news && known != news;
}

/* What was unknown so far is filled in; what changes starts a new identity. */
static void describe(struct tmk_task *task, const struct tmk_task_event *event)
{
	struct tmk_identity *identity = last_identity(task);

	if (contradicts(identity->comm, event->comm) ||
	    contradicts(identity->cgroup, event->cgroup)) {
		struct tmk_identity next = *identity;

		next.since = event->time;
		g_array_append_val(task->identities, next);
		identity = last_identity(task);
	}
	identity->comm = event->comm ?: identity->comm;
	identity->cgroup = event->cgroup ?: identity->cgroup;
	if (event->ns.tid) {
		identity->ns_pid = event->ns.pid;
		identity->ns_tid = event->ns.tid;
	}
}

static void inherit(struct tmk_task *task, const struct tmk_task *parent)
{
	struct tmk_identity *identity = last_identity(task);

	if (parent) {
		identity->comm = identity->comm ?: last_identity(parent)->comm;
		identity->cgroup = identity->cgroup ?:
					   last_identity(parent)->cgroup;
	}
}

/* The module and perf both tell of a fork, and perf may have seen /proc. */
static bool is_same_fork(const struct tmk_task *task,
			 const struct tmk_task_event *event)
{
	return !task->exited && !(task->forks_seen & BIT(event->origin)) &&
	       (task->forks_seen || !task->dated);
}

/* A leader has exited, and yet its tid gets a new program. */
static bool is_takeover(const struct tmk_task *task,
			const struct tmk_task_event *event)
{
	return task->exited && task->ids.tid == task->ids.pid &&
	       event->kind == (event->origin == TMK_FROM_PERF ?
				       TMK_TASK_EXEC :
				       TMK_TASK_RENAME);
}

static struct tmk_task *task_of(struct tmk_tasks *tasks,
				const struct tmk_task_event *event)
{
	struct tmk_task *task = latest(tasks, event->ids.tid);
	bool is_fork = event->kind == TMK_TASK_FORK;

	if (!task)
		return add_task(tasks, event->ids, is_fork ? event->time : 0);
	if (task->ids.pid != event->ids.pid ||
	    (is_fork && !is_same_fork(task, event))) {
		if (event->ids.pid == event->ids.tid)
			g_hash_table_insert(tasks->processes,
					    GUINT_TO_POINTER(event->ids.pid),
					    GUINT_TO_POINTER(tasks->all->len));
		return add_task(tasks, event->ids, event->time);
	}
	if (is_takeover(task, event)) {
		task = add_task(tasks, event->ids, event->time);
		task->took_over = true;
		tasks->has_takeovers = true;
	}
	return task;
}

static void apply(struct tmk_tasks *tasks, const struct tmk_task_event *event)
{
	struct tmk_task *task = task_of(tasks, event);

	describe(task, event);
	task->dated |= !!event->time;
	if (event->kind == TMK_TASK_EXIT && !task->exited) {
		task->exited = true;
		task->exit_time = event->time;
	}
	if (event->kind == TMK_TASK_FORK) {
		task->forks_seen |= BIT(event->origin);
		inherit(task, latest(tasks, event->parent.tid));
	}
}

/*
 * Whole processes count, and a pid counts for good: to mark too many tasks
 * only leaves an answer ambiguous, but to miss one would make it wrong.
 */
static void mark_traced(struct tmk_tasks *tasks,
			const struct tmk_sideband *sideband)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	const struct tmk_task_event *event;
	const struct tmk_ids *ids;

	tmk_array_for_each(ids, sideband->traced) {
		const struct tmk_task *task = latest(tasks, ids->tid);

		tasks->knows_traced |= ids->pid != TMK_NO_ID;
		g_hash_table_add(pids, GUINT_TO_POINTER(ids->pid));
		if (task)
			g_hash_table_add(pids, GUINT_TO_POINTER(task->ids.pid));
	}
	tmk_array_for_each(event, sideband->tasks)
		if (event->kind == TMK_TASK_FORK &&
		    g_hash_table_contains(pids,
					  GUINT_TO_POINTER(event->parent.pid)))
			g_hash_table_add(pids,
					 GUINT_TO_POINTER(event->ids.pid));
	for (unsigned int i = 0; i < tasks->all->len; i++) {
		struct tmk_task *task = tasks->all->pdata[i];

		task->traced = g_hash_table_contains(
			pids, GUINT_TO_POINTER(task->ids.pid));
	}
}

void tmk_tasks_init(struct tmk_tasks *tasks,
		    const struct tmk_sideband *sideband)
{
	const struct tmk_task_event *event;

	*tasks = (struct tmk_tasks){
		.latest = g_hash_table_new(NULL, NULL),
		.processes = g_hash_table_new(NULL, NULL),
		.all = tmk_ptr_array_new(destroy_task),
	};
	last_identity(add_task(tasks, (struct tmk_ids){}, 0))->comm = "swapper";
	tmk_array_for_each(event, sideband->tasks)
		apply(tasks, event);
	if (sideband->traces_tasks && !sideband->trace_is_unbounded &&
	    !sideband->perf_lost_records && !sideband->perf_cut_short &&
	    !sideband->perf_times_unusable)
		mark_traced(tasks, sideband);
}

void tmk_tasks_deinit(struct tmk_tasks *tasks)
{
	g_clear_pointer(&tasks->latest, g_hash_table_unref);
	g_clear_pointer(&tasks->processes, g_hash_table_unref);
	g_clear_pointer(&tasks->all, g_ptr_array_unref);
}

const struct tmk_task *tmk_tasks_find(const struct tmk_tasks *tasks,
				      struct tmk_ids ids, u64 time)
{
	const struct tmk_task *same_pid = NULL;

	for (const struct tmk_task *task = latest(tasks, ids.tid); task;
	     task = task->earlier) {
		if (ids.pid != TMK_NO_ID && ids.pid != task->ids.pid)
			continue;
		if (task->born <= time)
			return task;
		if (ids.pid != TMK_NO_ID)
			same_pid = task;
	}
	return same_pid;
}

const struct tmk_task *tmk_tasks_get(struct tmk_tasks *tasks,
				     struct tmk_ids ids, u64 time)
{
	const struct tmk_task *found;
	struct tmk_task *task;

	if (ids.tid == TMK_NO_ID)
		return NULL;
	found = tmk_tasks_find(tasks, ids, time);
	if (found)
		return found;
	task = add_task(tasks, ids, time);
	task->traced = true;
	return task;
}

const struct tmk_task *tmk_tasks_takeover(const struct tmk_tasks *tasks,
					  u32 pid, u64 time)
{
	const struct tmk_task *first = NULL;

	for (const struct tmk_task *task = latest(tasks, pid);
	     task && task->born >= time; task = task->earlier)
		first = task->took_over ? task : NULL;
	return first;
}

const struct tmk_task *tmk_tasks_sole_traced(const struct tmk_tasks *tasks)
{
	const struct tmk_task *sole = NULL;

	for (unsigned int i = 0; tasks->knows_traced && i < tasks->all->len;
	     i++) {
		const struct tmk_task *task = tasks->all->pdata[i];

		if (task->traced && sole)
			return NULL;
		if (task->traced)
			sole = task;
	}
	return sole;
}
