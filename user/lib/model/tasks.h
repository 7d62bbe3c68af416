/* SPDX-License-Identifier: GPL-2.0-only */
/* The task table. A task is a lifetime, since tids are reused and exchanged. */
#ifndef TMK_MODEL_TASKS_H
#define TMK_MODEL_TASKS_H

#include "model/row.h"
#include "model/sideband.h"

struct tmk_task {
	u64 born;
	u64 has_tid_from; /* before @born, if the stamp of its fork may be late */
	u64 exit_time; /* the earliest that any record gives, if @exited */
	u64 last_switch; /* if @is_dead */
	struct tmk_ids ids;
	struct tmk_identity *identities; /* in order of time; at least one */
	const struct tmk_task *earlier; /* under the same tid */
	const struct tmk_task *parent; /* may be NULL */
	u32 identity_count;
	u32 former_tid; /* if @took_over, and the markers tell it; otherwise 0 */
	u8 forks_seen; /* a bit for each enum tmk_origin */
	bool dated : 1; /* an event with a time has named it */
	bool exited : 1;
	bool is_dead : 1; /* it has left the CPU for the last time */
	bool took_over : 1; /* by an exec in a thread other than the leader */
	bool traced : 1;
	bool is_kthread : 1;
};

struct tmk_tasks {
	GHashTable *latest; /* by tid */
	GHashTable *reused; /* by tid: all its tasks, if it had several */
	GHashTable *processes; /* a number for each pid that was reused */
	GPtrArray *all;
	u64 stamp_error; /* of any time in a task that may come from a marker */
	/* Only tasks marked as traced can be in the trace. */
	bool knows_traced;
	bool has_takeovers;
};

void tmk_tasks_init(struct tmk_tasks *tasks,
		    const struct tmk_sideband *sideband);
void tmk_tasks_deinit(struct tmk_tasks *tasks);

/* The pid may be TMK_NO_ID. */
const struct tmk_task *tmk_tasks_find(const struct tmk_tasks *tasks,
				      struct tmk_ids ids, u64 time);

/* The first lifetime after @time that took over the leader's tid in @pid. */
const struct tmk_task *tmk_tasks_takeover(const struct tmk_tasks *tasks,
					  u32 pid, u64 time);

/* The one task that was traced, if there was no other. */
const struct tmk_task *tmk_tasks_sole_traced(const struct tmk_tasks *tasks);

static inline struct tmk_owner tmk_task_owner(const struct tmk_task *task,
					      u64 time)
{
	const struct tmk_identity *all = task->identities;
	size_t count = task->identity_count;

	if (all[count - 1].since > time)
		count = tmk_count_upto(all, count, sizeof(*all),
				       offsetof(struct tmk_identity, since),
				       time);
	return (struct tmk_owner){ task->ids.pid, task->ids.tid,
				   &all[count - 1] };
}

/* The last time at which @task is known as it was at @time. */
static inline u64 tmk_task_same_until(const struct tmk_task *task, u64 time)
{
	const struct tmk_identity *next =
		tmk_task_owner(task, time).identity + 1;

	return next < task->identities + task->identity_count ?
		       next->since - 1 :
		       TMK_TIME_MAX;
}

static inline u64 tmk_surely_born(const struct tmk_tasks *tasks,
				  const struct tmk_task *task)
{
	return tmk_plus(task->born, tasks->stamp_error);
}

/*
 * Some kernels write none of perf's records while certain tasks run, such as a
 * sandbox's own agent. Such a task shows only in the records of others.
 */
static inline bool tmk_is_hidden(const struct tmk_sideband *sideband,
				 const struct tmk_task *task)
{
	return task->ids.tid && !task->exited &&
	       !sideband->records_follow_tasks &&
	       !g_hash_table_contains(sideband->switchers,
				      GUINT_TO_POINTER(task->ids.tid));
}

/* Whether @thread can be the one that became the new @leader by an exec. */
static inline bool tmk_may_have_become(const struct tmk_task *thread,
				       const struct tmk_task *leader)
{
	return !leader->former_tid || leader->former_tid == thread->ids.tid;
}

#endif /* TMK_MODEL_TASKS_H */
