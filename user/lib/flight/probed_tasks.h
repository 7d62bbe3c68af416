/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel puts an event's breakpoints only into processes in which some
 * thread has a perf event for it. This opens those perf events.
 */
#ifndef TMK_FLIGHT_PROBED_TASKS_H
#define TMK_FLIGHT_PROBED_TASKS_H

#include "flight/uprobe_events.h"

struct bpf_object;
struct tmk_probed_tasks;

/* Both arguments must outlive the result. */
struct tmk_probed_tasks *
tmk_probed_tasks_create(const struct tmk_uprobe_events *events,
			struct bpf_object *object);
void tmk_probed_tasks_destroy(struct tmk_probed_tasks *tasks);

/* Call one of these three, once. The last two include all later descendants. */
int tmk_probed_tasks_add_all(struct tmk_probed_tasks *tasks,
			     struct tmk_error *err);
int tmk_probed_tasks_add_running(struct tmk_probed_tasks *tasks,
				 const char *pids, struct tmk_error *err);
/* A process of one thread, from its next exec on. */
int tmk_probed_tasks_add_command(struct tmk_probed_tasks *tasks, u32 pid,
				 struct tmk_error *err);

/* Tell it of each task that those create, and of each that exits. */
int tmk_probed_tasks_forked(struct tmk_probed_tasks *tasks, u32 tid,
			    struct tmk_error *err);
void tmk_probed_tasks_exited(struct tmk_probed_tasks *tasks, u32 tid);
/* Whether a new task can lose its probes until its fork has been told. */
bool tmk_probed_tasks_are_urgent(const struct tmk_probed_tasks *tasks);

#endif /* TMK_FLIGHT_PROBED_TASKS_H */
