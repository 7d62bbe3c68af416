/* SPDX-License-Identifier: GPL-2.0-only */
/* What each group counted from one read to the next. */
#ifndef TMK_COUNTERS_DIFFERENCES_H
#define TMK_COUNTERS_DIFFERENCES_H

#include "counters/counter.h"
#include "session/query.h"

struct tmk_difference {
	struct tmk_counter *const *members;
	const u64 *counts;
	size_t size;

	u64 since; /* 0 for a group's first read */
	u64 time;
	u64 pause; /* for so long the group seems to have been disabled */
	int cpu;
	const struct tmk_task *task; /* current at the read, or NULL */
	enum tmk_cause cause;

	bool follows_task; /* the group counts only while @task runs */
	bool at_switch; /* it was read as @task was switched out */
	bool one_run; /* the leader counted no other switch */
	bool may_be_stall; /* a late first read would explain @pause too */
	bool may_hide_gap; /* nothing would tell if the group left the PMU */
};

typedef void (*tmk_difference_fn)(void *data,
				  struct tmk_difference *difference);

/*
 * Calls @take for each difference, in order of time within each group. Those of
 * one counter add up to its value at the last read.
 */
int tmk_differences_walk(const struct tmk_query *query,
			 struct tmk_counter_set *set, tmk_difference_fn take,
			 void *data, struct tmk_error *err);

#endif /* TMK_COUNTERS_DIFFERENCES_H */
