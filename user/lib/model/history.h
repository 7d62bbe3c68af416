/* SPDX-License-Identifier: GPL-2.0-only */
/* What each thread was doing, when it ran and when it did not. */
#ifndef TMK_MODEL_HISTORY_H
#define TMK_MODEL_HISTORY_H

#include "model/tasks.h"

enum tmk_state {
	TMK_RUNNING,
	TMK_PREEMPTED, /* these two wait for a CPU */
	TMK_WOKEN,
	TMK_SLEEPING, /* these two are blocked */
	TMK_UNINTERRUPTIBLE,
	TMK_OFF_CPU, /* nothing tells when it was woken, or whether it slept */
	TMK_UNSEEN, /* it may have run where there are no records */
	TMK_STATES
};

/* When a thread left its CPU, and the address of the user code that it slept in, or 0. */
struct tmk_leave {
	u64 time;
	u64 address;
};

/*
 * A thread's time in one state, or a part of that which the filter wants. A thread's
 * stretches come in order.
 */
struct tmk_stretch {
	const struct tmk_task *task;
	struct tmk_owner owner; /* with its name at the end */
	u64 begin;
	u64 end;
	int cpu; /* that it ran on, got next, or had last; or TMK_NO_CPU */
	int home_cpu; /* by which a filter chooses it: @cpu, or else where it was first seen */
	int queue_cpu; /* of a wait: where it waited, or TMK_NO_CPU */
	u8 state;
	bool has_slept; /* with TMK_OFF_CPU: that much is known */
	bool is_open; /* the recording ended before it did */
	bool is_last; /* its life ends here */
	bool has_begin; /* the filter has not cut off its beginning */
	bool has_end;
	bool misses_irqs; /* of a run: records of interrupts are missing */
	const struct tmk_task *waker; /* may be NULL */
	const char *irq; /* that woke it, in the place of @waker */
	const struct tmk_task *interrupted; /* by @irq; may be NULL */
	/* The hard interrupt that may have raised that softirq, or NULL. */
	const char *earlier_irq;
	int waker_cpu; /* TMK_NO_CPU unless the stretch ends with a wake-up */
	u64 address; /* of the user code that it slept in, or 0 */
	struct tmk_leave left; /* if it has had no CPU since; otherwise zero */
};

/* From @time until the next one, @task has @cpu. It is NULL if no record names one. */
struct tmk_handover {
	u64 time;
	const struct tmk_task *task;
	int cpu;
	bool is_lost; /* any task may have run */
	bool is_hidden; /* the kernel hides the task */
};

/* It is cut like a stretch, and comes before those that hold it. */
struct tmk_interrupt {
	const struct tmk_task *task; /* may be NULL */
	struct tmk_owner owner;
	const char *name;
	u64 begin;
	u64 end;
	int cpu;
	bool is_nested;
};

/* What a capture's records can tell. */
struct tmk_history_reach {
	bool has_switches;
	bool has_all_tasks; /* and not just those that were traced */
	bool has_states; /* why a thread left its CPU */
	bool has_wakeups;
	bool has_irqs;
};

#define TMK_NO_HISTORY \
	"the capture has no markers or switch records: record with tidemark, with perf's --switch-events or with perf sched record"

struct tmk_listener {
	void (*stretch)(void *data, const struct tmk_stretch *stretch);
	void (*interrupt)(void *data, const struct tmk_interrupt *interrupt);
	void *data;
	/* Optional, and not filtered. */
	void (*idle)(void *data, int cpu, struct tmk_period period);
	/* The same. It comes before the stretch that ends with it. */
	void (*handover)(void *data, const struct tmk_handover *handover);
};

/* A number for each task, from 0 to below tasks->all->len. */
static inline u32 tmk_task_index(const struct tmk_task *task)
{
	return task->identities->lifetime - 1;
}

#endif
