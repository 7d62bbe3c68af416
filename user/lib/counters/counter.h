/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that a capture counts, and how they relate to each other. */
#ifndef TMK_COUNTERS_COUNTER_H
#define TMK_COUNTERS_COUNTER_H

#include "capture/perf_file.h"

/* How far a counter is ahead of its twin. The sums wrap, to keep their sign. */
struct tmk_disagreement {
	u64 throttled;
	u64 unclear; /* where a throttle may have gone unrecorded */
	u64 skew;
	u64 largest_skew;
};

struct tmk_counter {
	const struct perf_event_attr *attr;
	const char *name; /* no two are alike */
	u32 index;
	u32 place; /* in its group */
	const struct tmk_counter *leader;
	/* An earlier member of its group that counts the same, or NULL. */
	const struct tmk_counter *twin;
	struct tmk_disagreement disagreement;
	u8 cpus[TMK_MAX_CPUS / 8]; /* those on which it was read */
};

struct tmk_counter_set {
	GPtrArray *all;
	GHashTable *by_event;
	GHashTable *by_name;
};

void tmk_counter_set_init(struct tmk_counter_set *set);
void tmk_counter_set_deinit(struct tmk_counter_set *set);

/* The counter of @event, which follows the @place others in @group. */
struct tmk_counter *tmk_counter_get(struct tmk_counter_set *set,
				    const struct tmk_perf_event *event,
				    struct tmk_counter *const *group,
				    size_t place);

/* The member of its group by which @counter is usually divided, or NULL. */
const struct tmk_counter *
tmk_counter_divisor(const struct tmk_counter_set *set,
		    const struct tmk_counter *counter);

/*
 * On a hybrid machine each kind of core has a counter of its own for one event.
 * Returns the first of those that have the name of @counter and other CPUs.
 */
const struct tmk_counter *
tmk_counter_first_of_name(const struct tmk_counter_set *set,
			  const struct tmk_counter *counter);

/* Notes each group that is not read at switches, if another is. */
void tmk_counter_explain_split(const struct tmk_counter_set *set,
			       struct tmk_notes *notes);

/* Sets one difference of each member of a group against that of its twin. */
void tmk_counter_compare_twins(struct tmk_counter *const *group,
			       const u64 *counts, size_t size,
			       enum tmk_cause cause);
void tmk_counter_explain_twins(const struct tmk_counter_set *set,
			       struct tmk_notes *notes);

#endif /* TMK_COUNTERS_COUNTER_H */
