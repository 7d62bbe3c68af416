/* SPDX-License-Identifier: GPL-2.0-only */
/* The switches, wake-ups and interrupts of all CPUs, in order of time. */
#ifndef TMK_SCHED_MERGE_H
#define TMK_SCHED_MERGE_H

#include "sched/cursor.h"

/* The time of @interval has two steps: the task before it stops, and its own starts. */
enum tmk_step_kind {
	TMK_STEP_STOP,
	TMK_STEP_START,
	TMK_STEP_ACTIVITY
};

struct tmk_step {
	u64 time;
	int cpu;
	enum tmk_step_kind kind;
	struct tmk_run_interval interval;
	bool is_edge; /* @interval lies before the evidence, or after it */
	const struct tmk_sched_event *activity;
};

typedef void (*tmk_step_fn)(void *data, const struct tmk_step *step);

void tmk_merge_steps(const struct tmk_timeline *timeline, tmk_step_fn fn,
		     void *data);

#endif
