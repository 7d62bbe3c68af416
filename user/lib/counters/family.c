// SPDX-License-Identifier: GPL-2.0-only
#include "counters/family.h"

/* What perf calls its child until that runs the command. */
#define WAITING_COMM "perf-exec"

static u64 process_of(const struct tmk_task *task)
{
	return (u64)tmk_task_owner(task, 0).identity->process_lifetime << 32 |
	       task->ids.pid;
}

bool tmk_family_has(GHashTable *family, const struct tmk_task *task)
{
	u64 process = task ? process_of(task) : 0;

	return task && g_hash_table_contains(family, &process);
}

static void adopt(GHashTable *family, const struct tmk_task *task)
{
	u64 process = task ? process_of(task) : 0;

	if (task)
		g_hash_table_add(family, g_memdup2(&process, sizeof(process)));
}

/* perf names its own child last, after any that it found in /proc. */
static const struct tmk_task *find_command(const struct tmk_sideband *sideband,
					   const struct tmk_tasks *tasks)
{
	const struct tmk_task_event *event, *named = NULL;

	tmk_array_for_each(event, sideband->tasks) {
		if (event->news->origin != TMK_FROM_PERF)
			continue;
		if (!event->time && !g_strcmp0(event->news->comm, WAITING_COMM))
			named = event;
		else if (named && event->news->kind == TMK_TASK_EXEC &&
			 event->ids.tid == named->ids.tid)
			return tmk_tasks_find(tasks, event->ids, event->time);
	}
	return named ? tmk_tasks_find(tasks, named->ids, 0) : NULL;
}

GHashTable *tmk_family_create(const struct tmk_sideband *sideband,
			      const struct tmk_tasks *tasks)
{
	const struct tmk_task *command = find_command(sideband, tasks);
	const struct tmk_task_event *event;
	GHashTable *family;

	if (!command)
		return NULL;
	family = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
				       NULL);
	adopt(family, command);
	tmk_array_for_each(event, sideband->tasks)
		if (event->news->kind == TMK_TASK_FORK &&
		    tmk_family_has(family,
				   tmk_tasks_find(tasks, event->news->parent,
						  event->time)))
			adopt(family,
			      tmk_tasks_find(tasks, event->ids, event->time));
	return family;
}
