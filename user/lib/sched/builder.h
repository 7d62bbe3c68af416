/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns one CPU's markers or switch records, whole or not, into run intervals. */
#ifndef TMK_SCHED_BUILDER_H
#define TMK_SCHED_BUILDER_H

#include "sched/interval.h"

struct tmk_timeline;

/* It owns nothing, so a copy can go on later from where the original was. */
struct tmk_builder {
	const struct tmk_sideband *sideband;
	const struct tmk_tasks *tasks;
	const struct tmk_timeline *markers; /* may be NULL */
	GArray *finished;
	int cpu;
	u8 origin;
	bool has_end_stamp;
	bool per_task; /* only traced tasks left switch records */
	u32 untraced; /* the flag for the time between traced tasks */

	struct tmk_run_interval previous;
	struct tmk_run_interval last; /* which later events may still change */
	bool nameless; /* @last belongs to whichever task is next seen running */
	bool awaits_in; /* @last has had its out record, and no in record yet */
	bool has_in; /* @last has had its in record */
	u64 stopped; /* the time of the latest AUX record in @last, or 0 */
};

void tmk_builder_init(struct tmk_builder *b,
		      const struct tmk_timeline *timeline, int cpu);

/* Appends to @finished the intervals that no later event can change. */
void tmk_builder_add(struct tmk_builder *b, const GArray *events,
		     GArray *finished);

/* Appends the rest, and then a sentinel at TMK_TIME_MAX. */
void tmk_builder_finish(struct tmk_builder *b, GArray *finished);

#endif
