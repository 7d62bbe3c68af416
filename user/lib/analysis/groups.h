/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of rows by any key, in one table that all threads add to. */
#ifndef TMK_ANALYSIS_GROUPS_H
#define TMK_ANALYSIS_GROUPS_H

#include "model/row.h"

#define TMK_MAX_KEYS 16
/* The lifetime of the group for cycles that went by with tracing off. */
#define TMK_UNTRACED_LIFETIME UINT32_MAX

/* What is not grouped by is zero. */
struct tmk_group_key {
	struct tmk_ids ids;
	u32 lifetime;
	u32 event; /* its index: the weights of two events are never added */
	u64 values[TMK_MAX_KEYS];
};

/* A group has rows of one kind, so the sums of the kinds share their places. */
enum tmk_sum {
	TMK_SUM_ROWS,
	TMK_SUM_AMBIGUOUS,
	TMK_SUM_INSTRUCTIONS,
	TMK_SUM_CYCLES,
	TMK_SUM_DOUBTFUL_CYCLES,
	TMK_SUM_UNCOUNTED_CYCLES, /* where the instructions are not known */
	TMK_SUM_PERIOD = TMK_SUM_INSTRUCTIONS,
	TMK_SUM_MISPREDICTIONS = TMK_SUM_INSTRUCTIONS,
	TMK_SUM_TIMED, /* samples that have a latency */
	TMK_SUM_LATENCY,
	TMK_SUM_L1_MISSES,
	TMK_SUM_LLC_MISSES,
	TMK_SUM_TLB_MISSES,
	TMK_SUMS
};

struct tmk_group {
	/* The latest that was seen, and for a process its leader's. */
	const struct tmk_identity *identity;
	u64 sums[TMK_SUMS];
};

struct tmk_group_table;

/* Keys have @values values. */
struct tmk_group_table *tmk_group_table_create(size_t values);
void tmk_group_table_destroy(struct tmk_group_table *groups);
/* Thread safe. The rows have one key, one owner and one confidence. */
struct tmk_group *tmk_group_table_add(struct tmk_group_table *groups,
				      const struct tmk_group_key *key,
				      const struct tmk_row *rows, size_t count);
/* The key of each group, in no order. The caller frees the array. */
GPtrArray *tmk_group_table_list(const struct tmk_group_table *groups);
struct tmk_group *tmk_group_of(const struct tmk_group_table *groups,
			       const struct tmk_group_key *key);

#endif
