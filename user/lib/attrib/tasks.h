/* SPDX-License-Identifier: GPL-2.0-only */
/* The task table. A task is a lifetime, since tids are reused and exchanged. */
#ifndef TMK_ATTRIB_TASKS_H
#define TMK_ATTRIB_TASKS_H

#include "base/sideband.h"

struct tmk_task {
	struct tmk_ids ids;
	u64 born;
	u64 exit_time; /* the first that is told, if @exited */
	GArray *identities; /* in order of time, and never empty */
	struct tmk_task *earlier; /* under the same tid */
	u8 forks_seen; /* a bit for each enum tmk_origin */
	bool dated; /* an event with a time has named it */
	bool exited;
	bool took_over; /* by an exec in a thread other than the leader */
	bool traced;
};

struct tmk_tasks {
	GHashTable *latest; /* by tid */
	GHashTable *processes; /* a number for each pid that was reused */
	GPtrArray *all;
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

/* The same, but adds a task that is missing. NULL only for TMK_NO_ID. */
const struct tmk_task *tmk_tasks_get(struct tmk_tasks *tasks,
				     struct tmk_ids ids, u64 time);

/* The first lifetime after @time that took over the leader's tid in @pid. */
const struct tmk_task *tmk_tasks_takeover(const struct tmk_tasks *tasks,
					  u32 pid, u64 time);

/* The one task that was traced, if there was no other. */
const struct tmk_task *tmk_tasks_sole_traced(const struct tmk_tasks *tasks);

static inline struct tmk_owner tmk_task_owner(const struct tmk_task *task,
					      u64 time)
{
	const struct tmk_identity *all = (void *)task->identities->data;
	size_t last = task->identities->len - 1;

	if (last && all[last].since > time)
		last = tmk_array_count_upto(task->identities,
					    struct tmk_identity, since, time) -
		       1;
	return (struct tmk_owner){ task->ids.pid, task->ids.tid, &all[last] };
}

#endif /* TMK_ATTRIB_TASKS_H */
