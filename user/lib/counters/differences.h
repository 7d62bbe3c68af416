/* SPDX-License-Identifier: GPL-2.0-only */
/* What each group counted from one read to the next. */
#ifndef TMK_COUNTERS_DIFFERENCES_H
#define TMK_COUNTERS_DIFFERENCES_H

#include "counters/counter.h"
#include "session/query.h"

typedef void (*tmk_difference_fn)(void *data, const struct tmk_event *event);

/*
 * Calls @take for each difference, in order of time within each group. Those of
 * one counter add up to its value at the last read.
 */
int tmk_differences_walk(const struct tmk_query *query,
			 struct tmk_counter_set *set, tmk_difference_fn take,
			 void *data, struct tmk_error *err);

#endif /* TMK_COUNTERS_DIFFERENCES_H */
