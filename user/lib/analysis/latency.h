/* SPDX-License-Identifier: GPL-2.0-only */
/* Percentiles of the latency of loads, for each group of a report. */
#ifndef TMK_ANALYSIS_LATENCY_H
#define TMK_ANALYSIS_LATENCY_H

#include "analysis/groups.h"
#include "util/set.h"

struct tmk_percentiles {
	const struct tmk_group_key *group;
	u64 loads; /* that have a latency */
	u16 median;
	u16 p99;
};

/* How often each group had each latency. */
struct tmk_set *tmk_latencies_create(void);
void tmk_latencies_add(struct tmk_set *latencies,
		       const struct tmk_group_key *group,
		       const struct tmk_row *rows, size_t count);
void tmk_latencies_merge(struct tmk_set *into, const struct tmk_set *from);

/* A set of struct tmk_percentiles. Each is the latency of a load that was sampled. */
struct tmk_set *tmk_latencies_rank(const struct tmk_set *latencies);

#endif
