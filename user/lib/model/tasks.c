// SPDX-License-Identifier: GPL-2.0-only
#include "model/tasks.h"

/* How many lifetimes of a tid are tried, on each side of a time, for a pid. */
#define MAX_NEIGHBOURS 64
/* How many events on each side of a marker's are searched for perf's. */
#define MAX_EVENTS_SEARCHED 256

struct lifetime {
	u64 born;
	const struct tmk_task *task;
};

static void destroy_task(struct tmk_task *task)
{
	g_free(task->identities);
	g_free(task);
}

static struct tmk_task *latest(const struct tmk_tasks *tasks, u32 tid)
{
	return g_hash_table_lookup(tasks->latest, GUINT_TO_POINTER(tid));
}

static struct tmk_identity *last_identity(const struct tmk_task *task)
{
	return &task->identities[task->identity_count - 1];
}

static void add_identity(struct tmk_task *task, struct tmk_identity identity)
{
	u32 count = task->identity_count++;

	/* The room doubles whenever the count reaches a power of two. */
	if (!(count & (count - 1)))
		task->identities = g_renew(struct tmk_identity,
					   task->identities, MAX(1, 2 * count));
	task->identities[count] = identity;
}

static GArray *lifetimes_of(const struct tmk_tasks *tasks, u32 tid)
{
	return g_hash_table_lookup(tasks->reused, GUINT_TO_POINTER(tid));
}

static void add_lifetime(struct tmk_tasks *tasks, const struct tmk_task *task)
{
	GArray *all = lifetimes_of(tasks, task->ids.tid);

	if (!all) {
		all = tmk_array_new(struct lifetime);
		g_hash_table_insert(tasks->reused,
				    GUINT_TO_POINTER(task->ids.tid), all);
		add_lifetime(tasks, task->earlier);
	}
	g_array_append_vals(all, &(struct lifetime){ task->has_tid_from, task },
			    1);
}

static u32 process_lifetime(struct tmk_tasks *tasks, u32 pid)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid)));
}

static struct tmk_task *add_task(struct tmk_tasks *tasks, struct tmk_ids ids,
				 u64 born, u64 error)
{
	struct tmk_identity identity = {
		.lifetime = tasks->all->len + 1,
		.process_lifetime = process_lifetime(tasks, ids.pid),
		.is_leader = ids.pid == ids.tid,
	};
	struct tmk_task *task = g_new(struct tmk_task, 1);

	*task = (struct tmk_task){
		.ids = ids,
		.born = born,
		.has_tid_from = tmk_minus(born, error),
		.earlier = latest(tasks, ids.tid),
	};
	add_identity(task, identity);
	if (task->earlier) {
		task->has_tid_from =
			MAX(task->has_tid_from, task->earlier->born);
		add_lifetime(tasks, task);
	}
	g_ptr_array_add(tasks->all, task);
	g_hash_table_insert(tasks->latest, GUINT_TO_POINTER(ids.tid), task);
	return task;
}

static bool contradicts(const char *known, const char *told)
{
	return known && told && known != told;
}

static u64 error_of(const struct tmk_tasks *tasks,
		    const struct tmk_task_event *event)
{
	return event->news->origin == TMK_FROM_MARKERS ? tasks->stamp_error : 0;
}

static struct tmk_identity *start_identity(struct tmk_task *task, u64 since)
{
	struct tmk_identity next = *last_identity(task);

	next.since = MAX(since, next.since);
	add_identity(task, next);
	return last_identity(task);
}

/*
 * What was unknown so far is filled in; what changes starts a new identity.
 * Within @error of the change, neither the old value nor the new one is given.
 */
static void describe(struct tmk_task *task, const struct tmk_task_event *event,
		     u64 error)
{
	struct tmk_identity *identity = last_identity(task);
	const struct tmk_task_news *news = event->news;
	bool is_renamed = contradicts(identity->comm, news->comm);
	bool is_moved = contradicts(identity->cgroup, news->cgroup);

	if (error && (is_renamed || is_moved)) {
		identity = start_identity(task, tmk_minus(event->time, error));
		identity->comm = is_renamed ? NULL : identity->comm;
		identity->cgroup = is_moved ? NULL : identity->cgroup;
	}
	if (is_renamed || is_moved)
		identity = start_identity(task, tmk_plus(event->time, error));
	identity->comm = news->comm ?: identity->comm;
	identity->cgroup = news->cgroup ?: identity->cgroup;
	if (news->has_ns) {
		identity->ns_pid = event->ids.pid + news->ns_offset.pid;
		identity->ns_tid = event->ids.tid + news->ns_offset.tid;
	}
}

static void inherit(struct tmk_task *task, const struct tmk_task *parent)
{
	struct tmk_identity *identity = last_identity(task);

	task->parent = parent;
	if (parent) {
		identity->comm = identity->comm ?: last_identity(parent)->comm;
		identity->cgroup = identity->cgroup ?:
					   last_identity(parent)->cgroup;
	}
}

/*
 * Whether @event is another record of the fork that began @task. The module and
 * perf each write one, and perf may also have found the task in /proc.
 */
static bool is_same_fork(const struct tmk_tasks *tasks,
			 const struct tmk_task *task,
			 const struct tmk_task_event *event)
{
	return (!task->exited ||
		event->time < tmk_plus(task->exit_time, tasks->stamp_error)) &&
	       !(task->forks_seen & BIT(event->news->origin)) &&
	       (task->forks_seen || !task->dated);
}

/*
 * When another thread calls exec, the leader exits and that thread gets its tid.
 * The markers' EXEC record names the thread, but the RENAME before it is nearer to
 * the moment at which the tid changed, so that one starts the new task.
 */
static bool is_takeover(const struct tmk_task *task,
			const struct tmk_task_event *event, u32 former_tid)
{
	return task->exited && task->ids.tid == task->ids.pid &&
	       (former_tid || event->news->kind == TMK_TASK_EXEC);
}

/* For each such rename and EXEC, the tid that the thread had before. */
static GHashTable *find_former_tids(const GArray *events)
{
	g_autoptr(GHashTable) pending = g_hash_table_new(NULL, NULL);
	GHashTable *by_event = g_hash_table_new(NULL, NULL);

	for (size_t i = events->len; i--;) {
		struct tmk_task_event *event =
			&g_array_index(events, struct tmk_task_event, i);
		void *tid = GUINT_TO_POINTER(event->ids.tid),
		     *former = GUINT_TO_POINTER(event->news->parent.tid);

		if (event->news->kind != TMK_TASK_RENAME ||
		    event->news->origin != TMK_FROM_MARKERS)
			continue;
		if (former)
			g_hash_table_insert(pending, tid, former);
		else if (!g_hash_table_steal_extended(pending, tid, NULL,
						      &former))
			continue;
		g_hash_table_insert(by_event, event, former);
	}
	return by_event;
}

static bool is_after_death(const struct tmk_task *task,
			   const struct tmk_task_event *event)
{
	return task->is_dead && event->time > task->last_switch &&
	       event->news->kind == TMK_TASK_SEEN &&
	       event->news->origin == TMK_FROM_MARKERS && !event->news->comm;
}

static struct tmk_task *task_of(struct tmk_tasks *tasks,
				const struct tmk_task_event *event,
				u32 former_tid)
{
	struct tmk_task *task = latest(tasks, event->ids.tid);
	bool is_fork = event->news->kind == TMK_TASK_FORK;
	u64 error = error_of(tasks, event);

	if (!task)
		return add_task(tasks, event->ids, is_fork ? event->time : 0,
				error);
	if ((task->ids.pid != event->ids.pid && event->ids.pid != TMK_NO_ID) ||
	    (is_fork && !is_same_fork(tasks, task, event)) ||
	    is_after_death(task, event)) {
		if (event->ids.pid == event->ids.tid)
			g_hash_table_insert(tasks->processes,
					    GUINT_TO_POINTER(event->ids.pid),
					    GUINT_TO_POINTER(tasks->all->len));
		return add_task(tasks, event->ids, event->time, error);
	}
	if (is_takeover(task, event, former_tid)) {
		task = add_task(tasks, event->ids, event->time, 0);
		task->took_over = true;
		tasks->has_takeovers = true;
	}
	if (task->took_over && former_tid)
		task->former_tid = former_tid;
	return task;
}

static void move_threads(struct tmk_tasks *tasks,
			 const struct tmk_task_event *event)
{
	struct tmk_task_news news = { .cgroup = event->news->cgroup };
	struct tmk_task_event move = { .time = event->time, .news = &news };

	for (unsigned int i = 0; i < tasks->all->len; i++) {
		struct tmk_task *thread = tasks->all->pdata[i];

		if (thread->ids.pid == event->ids.pid && !thread->exited)
			describe(thread, &move, error_of(tasks, event));
	}
}

/* Whether perf gives the task of @event a name within @distance of it. */
static bool perf_names_nearby(const GArray *events,
			      const struct tmk_task_event *event, u64 distance)
{
	const struct tmk_task_event *all = (const void *)events->data;
	size_t index = event - all;
	size_t end = MIN(events->len, index + MAX_EVENTS_SEARCHED);

	for (size_t i = tmk_minus(index, MAX_EVENTS_SEARCHED); i < end; i++)
		if (all[i].ids.tid == event->ids.tid && all[i].news->comm &&
		    all[i].news->origin == TMK_FROM_PERF &&
		    all[i].time >= tmk_minus(event->time, distance) &&
		    all[i].time <= tmk_plus(event->time, distance))
			return true;
	return false;
}

/* If the markers and perf both tell of a new name, perf's time is the exact one. */
static void describe_among(const struct tmk_tasks *tasks, struct tmk_task *task,
			   const GArray *events,
			   const struct tmk_task_event *event)
{
	struct tmk_task_news news = *event->news;
	u64 error = error_of(tasks, event);

	if (error && contradicts(last_identity(task)->comm, news.comm) &&
	    perf_names_nearby(events, event, 2 * error))
		news.comm = NULL;
	describe(task,
		 &(struct tmk_task_event){ event->time, event->ids, &news },
		 error);
}

static void apply(struct tmk_tasks *tasks, const GArray *events,
		  const struct tmk_task_event *event, u32 former_tid)
{
	struct tmk_task *task;

	if (event->news->kind == TMK_TASK_DEAD) {
		task = latest(tasks, event->ids.tid);
		if (task && task->ids.pid == event->ids.pid) {
			task->is_dead = true;
			task->last_switch = event->time;
		}
		return;
	}
	task = task_of(tasks, event, former_tid);
	if (event->news->kind == TMK_TASK_GROUP_MOVE)
		move_threads(tasks, event);

	describe_among(tasks, task, events, event);
	/* The kernel starts a helper program in a thread of its own. */
	task->is_kthread = (task->is_kthread || event->news->is_kthread) &&
			   event->news->kind != TMK_TASK_EXEC;
	task->dated |= !!event->time;
	if (event->news->kind == TMK_TASK_EXIT && !task->exited) {
		task->exited = true;
		task->exit_time = event->time;
	}
	if (event->news->kind == TMK_TASK_FORK) {
		task->forks_seen |= BIT(event->news->origin);
		inherit(task, latest(tasks, event->news->parent.tid));
	}
}

/*
 * Marks every thread that ever had the pid of a traced process. To mark too many
 * only leaves an answer ambiguous, but to miss one would make it wrong.
 */
static void mark_traced(struct tmk_tasks *tasks,
			const struct tmk_sideband *sideband)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	const struct tmk_task_event *event;
	GHashTableIter iter;
	void *key;

	g_hash_table_iter_init(&iter, sideband->traced);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		u32 pid = GPOINTER_TO_SIZE(key),
		    tid = GPOINTER_TO_SIZE(key) >> 32;
		const struct tmk_task *task = latest(tasks, tid);

		tasks->knows_traced |= pid != TMK_NO_ID;
		g_hash_table_add(pids, GUINT_TO_POINTER(pid));
		if (task)
			g_hash_table_add(pids, GUINT_TO_POINTER(task->ids.pid));
	}
	tmk_array_for_each(event, sideband->tasks)
		if (event->news->kind == TMK_TASK_FORK &&
		    g_hash_table_contains(
			    pids, GUINT_TO_POINTER(event->news->parent.pid)))
			g_hash_table_add(pids,
					 GUINT_TO_POINTER(event->ids.pid));
	for (unsigned int i = 0; i < tasks->all->len; i++) {
		struct tmk_task *task = tasks->all->pdata[i];

		task->traced = task->ids.pid == TMK_NO_ID ||
			       g_hash_table_contains(
				       pids, GUINT_TO_POINTER(task->ids.pid));
	}
}

void tmk_tasks_init(struct tmk_tasks *tasks,
		    const struct tmk_sideband *sideband)
{
	g_autoptr(GHashTable) former_tids = find_former_tids(sideband->tasks);
	const struct tmk_task_event *event;

	*tasks = (struct tmk_tasks){
		.latest = g_hash_table_new(NULL, NULL),
		.reused = g_hash_table_new_full(NULL, NULL, NULL,
						(GDestroyNotify)g_array_unref),
		.processes = g_hash_table_new(NULL, NULL),
		.all = tmk_ptr_array_new(destroy_task),
		.stamp_error = sideband->hook.stamp_error,
	};
	last_identity(add_task(tasks, (struct tmk_ids){}, 0, 0))->comm =
		"swapper";
	tmk_array_for_each(event, sideband->tasks)
		apply(tasks, sideband->tasks, event,
		      GPOINTER_TO_UINT(
			      g_hash_table_lookup(former_tids, event)));
	if (sideband->traces_tasks && !sideband->trace_is_unbounded &&
	    !sideband->perf_gaps.until && !sideband->perf_times_unusable &&
	    !sideband->trigger.text)
		mark_traced(tasks, sideband);
}

void tmk_tasks_deinit(struct tmk_tasks *tasks)
{
	g_clear_pointer(&tasks->latest, g_hash_table_unref);
	g_clear_pointer(&tasks->reused, g_hash_table_unref);
	g_clear_pointer(&tasks->processes, g_hash_table_unref);
	g_clear_pointer(&tasks->all, g_ptr_array_unref);
}

static bool has_pid(const struct tmk_task *task, u32 pid)
{
	return pid == TMK_NO_ID || pid == task->ids.pid;
}

const struct tmk_task *tmk_tasks_find(const struct tmk_tasks *tasks,
				      struct tmk_ids ids, u64 time)
{
	const struct tmk_task *task = latest(tasks, ids.tid);
	struct lifetime only;
	const struct lifetime *all = &only;
	size_t count = 1, born;

	if (!task || (task->has_tid_from <= time && has_pid(task, ids.pid)))
		return task;
	only = (struct lifetime){ task->has_tid_from, task };
	if (task->earlier) {
		all = (void *)lifetimes_of(tasks, ids.tid)->data;
		count = lifetimes_of(tasks, ids.tid)->len;
	}
	born = tmk_count_upto(all, count, sizeof(*all), 0, time);
	for (size_t i = born; i-- > tmk_minus(born, MAX_NEIGHBOURS);)
		if (has_pid(all[i].task, ids.pid))
			return all[i].task;
	/* Both ids together name a task even a little before its fork record. */
	for (size_t i = born; i < MIN(count, born + MAX_NEIGHBOURS); i++)
		if (ids.pid != TMK_NO_ID && has_pid(all[i].task, ids.pid))
			return all[i].task;
	return NULL;
}

const struct tmk_task *tmk_tasks_takeover(const struct tmk_tasks *tasks,
					  u32 pid, u64 time)
{
	const GArray *all = lifetimes_of(tasks, pid);
	const struct tmk_task *next;
	size_t before = 0;

	if (all && time)
		before = tmk_array_count_upto(all, struct lifetime, born,
					      time - 1);
	if (!all || before == all->len)
		return NULL;
	next = g_array_index(all, struct lifetime, before).task;
	return next->took_over ? next : NULL;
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
