/* SPDX-License-Identifier: GPL-2.0-only */
/* Each group as of its last read, and what has happened to it since. */
#ifndef TMK_COUNTERS_GROUPS_H
#define TMK_COUNTERS_GROUPS_H

#include "capture/perf_sample.h"
#include "counters/differences.h"

struct tmk_groups;

struct tmk_groups *tmk_groups_create(const struct tmk_perf_file *perf,
				     const struct tmk_tasks *tasks,
				     struct tmk_counter_set *set);
void tmk_groups_destroy(struct tmk_groups *groups);

/* The records of one ring buffer have to come in their order. */
void tmk_groups_add_throttle(struct tmk_groups *groups, u64 id);
void tmk_groups_add_loss(struct tmk_groups *groups, int cpu);

/*
 * Fills in @difference, which lasts until the next call. False if the
 * sample's values do not fit the file's events or the group's earlier reads.
 */
bool tmk_groups_read(struct tmk_groups *groups,
		     const struct tmk_perf_sample *sample,
		     struct tmk_difference *difference);

#endif /* TMK_COUNTERS_GROUPS_H */
