/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which handlers are open on one CPU, by the records of interrupts. Hard interrupts
 * nest in a softirq and in each other. On PREEMPT_RT a softirq can be preempted, and
 * then goes on when its thread does.
 */
#ifndef TMK_SCHED_NESTING_H
#define TMK_SCHED_NESTING_H

#include "model/tasks.h"

#define TMK_MAX_HARD_IRQS 3
#define TMK_MAX_PREEMPTED_SOFTIRQS 8

struct tmk_open_irq {
	const char *name; /* NULL if there is none */
	u64 begin;
};

/* It owns nothing. One that is all zero does not know what runs. */
struct tmk_irq_nesting {
	bool knows_softirq; /* whether one is open */
	u8 hard_count;
	struct tmk_open_irq soft;
	struct tmk_open_irq hard[TMK_MAX_HARD_IRQS];
	struct tmk_preempted_softirq {
		const struct tmk_task *task;
		const char *name;
	} preempted[TMK_MAX_PREEMPTED_SOFTIRQS];
	u8 preempted_count;
};

/* Returns false if a record must be missing. */
bool tmk_nesting_enter(struct tmk_irq_nesting *nesting, bool is_soft,
		       struct tmk_open_irq irq);

/* Returns the handler that ends, which has no name if its entry is missing. */
struct tmk_open_irq tmk_nesting_exit(struct tmk_irq_nesting *nesting,
				     bool is_soft);

/* Keeps the open softirq for @task, and returns it. */
struct tmk_open_irq tmk_nesting_preempt(struct tmk_irq_nesting *nesting,
					const struct tmk_task *task);
/* Opens the softirq that was kept for @task, and returns whether there was one. */
bool tmk_nesting_resume(struct tmk_irq_nesting *nesting,
			const struct tmk_task *task, u64 time);

static inline enum tmk_handler
tmk_nesting_handler(const struct tmk_irq_nesting *nesting)
{
	if (nesting->hard_count)
		return TMK_HANDLER_IRQ;
	if (nesting->soft.name)
		return TMK_HANDLER_SOFTIRQ;
	return nesting->knows_softirq ? TMK_HANDLER_TASK : TMK_HANDLER_UNKNOWN;
}

#endif
