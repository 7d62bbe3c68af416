// SPDX-License-Identifier: GPL-2.0-only
#include "counters/family.h"

#include "capture/layout.h"

/* What perf calls its child until that runs the command. */
#define WAITING_COMM "perf-exec"

static u64 process_of(const struct tmk_task *task)
{
	struct tmk_owner owner = tmk_task_owner(task, 0);

	return tmk_owner_process(&owner);
}

static bool is_member(struct tmk_set *family, const struct tmk_task *task)
{
	return task && tmk_set_find(family, &(u64){ process_of(task) });
}

static void adopt(struct tmk_set *family, const struct tmk_task *task)
{
	if (task)
		tmk_set_get(family, &(u64){ process_of(task) });
}

static bool is_waiting(const struct tmk_task_event *event, const char *comm)
{
	return event->news->origin == TMK_FROM_PERF && !event->time &&
	       !g_strcmp0(event->news->comm, comm);
}

/* The recorder's child is only found in /proc, where that of another may be too. */
static bool has_rival(const struct tmk_sideband *sideband)
{
	const struct tmk_task_event *event, *own = NULL;

	tmk_array_for_each(event, sideband->tasks)
		own = is_waiting(event, TMK_WAITING_COMM) ? event : own;
	tmk_array_for_each(event, sideband->tasks)
		if (own && event->ids.tid != own->ids.tid &&
		    (is_waiting(event, TMK_WAITING_COMM) ||
		     is_waiting(event, WAITING_COMM)))
			return true;
	return false;
}

/* perf names its own child last, after any that it found in /proc. */
static const struct tmk_task *find_command(const struct tmk_sideband *sideband,
					   const struct tmk_tasks *tasks)
{
	const struct tmk_task_event *event, *named = NULL;

	tmk_array_for_each(event, sideband->tasks) {
		if (event->news->origin != TMK_FROM_PERF)
			continue;
		if (is_waiting(event, WAITING_COMM) ||
		    is_waiting(event, TMK_WAITING_COMM))
			named = event;
		else if (named && event->news->kind == TMK_TASK_EXEC &&
			 event->ids.tid == named->ids.tid)
			return tmk_tasks_find(tasks, event->ids, event->time);
	}
	return named ? tmk_tasks_find(tasks, named->ids, 0) : NULL;
}

struct tmk_set *tmk_family_create(const struct tmk_sideband *sideband,
				  const struct tmk_tasks *tasks)
{
	const struct tmk_task *command = find_command(sideband, tasks);
	const struct tmk_task_event *event;
	struct tmk_set *family;

	if (!command || has_rival(sideband))
		return NULL;
	family = tmk_set_create(sizeof(u64), sizeof(u64));
	adopt(family, command);
	tmk_array_for_each(event, sideband->tasks)
		if (event->news->kind == TMK_TASK_FORK &&
		    is_member(family, tmk_tasks_find(tasks, event->news->parent,
						     event->time)))
			adopt(family,
			      tmk_tasks_find(tasks, event->ids, event->time));
	return family;
}
