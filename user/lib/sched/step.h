/* SPDX-License-Identifier: GPL-2.0-only */
/* One change in what a CPU does. */
#ifndef TMK_SCHED_STEP_H
#define TMK_SCHED_STEP_H

#include "sched/interval.h"

enum tmk_step_kind {
	TMK_STEP_ARRIVE, /* @task runs from here */
	TMK_STEP_LEAVE, /* and up to here */
	TMK_STEP_GAP, /* no task is known to run, until the next arrival or gap */
	TMK_STEP_IRQ_ENTRY,
	TMK_STEP_IRQ_EXIT, /* it comes before the departure of @task */
	TMK_STEP_WAKEUP, /* of @task */
	TMK_STEP_ACTIVITY_LOST, /* wake-ups and interrupts are missing */
};

struct tmk_step {
	u64 time;
	const struct tmk_task *task; /* NULL in a gap */
	int cpu; /* TMK_NO_CPU if the records have none */
	u8 kind;
	u8 handler; /* what runs from here on, as far as records of interrupts tell */
	union {
		bool is_switch; /* of an arrival; or else it was running already */
		u8 gap;
		struct {
			u8 departure;
			u64 address; /* of the user code that it sleeps in, or 0 */
		} leave;
		struct {
			const char *name;
			u64 begin;
			bool is_soft;
			bool is_nested;
			bool follows_nmi;
		} irq;
		struct {
			const struct tmk_task *waker; /* may be NULL */
			/* In its place; empty if it has no name. */
			const char *irq;
			/* With @irq: as in struct tmk_stretch. */
			const struct tmk_task *interrupted;
			const char *earlier_irq;
		} wakeup;
		struct {
			struct tmk_period period;
			bool has_wakeups; /* or else only interrupts are missing */
		} lost;
	};
};

typedef void (*tmk_step_fn)(void *data, const struct tmk_step *step);

#endif
