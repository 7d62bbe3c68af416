/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one account of what a CPU did: its run intervals, wake-ups and interrupts as
 * steps in order of time. Where the evidence begins, ends or is lost, a step says so.
 */
#ifndef TMK_SCHED_STATES_H
#define TMK_SCHED_STATES_H

#include "sched/nesting.h"
#include "sched/step.h"
#include "sched/timeline.h"

#define TMK_STEPS_AT_ONCE 32
/* No interval or record makes more than these. */
#define TMK_STEPS_OF_ONE 8

/* A place in a page that is read when it is needed. */
struct tmk_page_place {
	u32 page;
	u32 at;
};

/* Where a reader is. It owns nothing, so another reader can go on from a copy. */
struct tmk_state_place {
	u64 time; /* of the last step */
	struct tmk_page_place interval;
	struct tmk_page_place activity;
	bool has_left; /* the previous interval's task has had its departure */
	bool has_switched; /* since the evidence began */
	const struct tmk_task *task;
	u64 arrival;
	u64 sleep_address;
	/* The last hard interrupt, and when it or the softirqs right after it ended. */
	const char *last_irq;
	u64 last_irq_end;
	struct tmk_irq_nesting nesting;
};

struct tmk_state_reader {
	const struct tmk_timeline *timeline;
	int cpu;
	struct tmk_state_place place;
	GArray *intervals; /* each is empty until its page has been read */
	GArray *activity;
	size_t count;
	struct tmk_step steps[TMK_STEPS_AT_ONCE + TMK_STEPS_OF_ONE];
};

/* @place may be NULL, for the beginning. */
void tmk_states_open(struct tmk_state_reader *reader,
		     const struct tmk_timeline *timeline, int cpu,
		     const struct tmk_state_place *place);
void tmk_states_close(struct tmk_state_reader *reader);

/* Puts the next steps in @steps, and returns their @count, which is 0 at the end. */
size_t tmk_states_read(struct tmk_state_reader *reader);

void tmk_states_walk(const struct tmk_timeline *timeline, int cpu,
		     tmk_step_fn fn, void *data);

/* Places that are about a thousand steps apart, in order of time. The first is at 0. */
GArray *tmk_states_index(const struct tmk_timeline *timeline, int cpu);

#endif
