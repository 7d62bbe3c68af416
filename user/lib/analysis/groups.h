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
	/* Of samples. */
	/* For each enum tmk_latency: how many have it, and its sum. */
	TMK_SUM_TIMED,
	TMK_SUM_LATENCY = TMK_SUM_TIMED + TMK_LATENCIES,
	TMK_SUM_L1_MISSES = TMK_SUM_LATENCY + TMK_LATENCIES,
	TMK_SUM_LLC_MISSES,
	TMK_SUM_TLB_MISSES,
	TMK_SUM_MISPREDICTIONS, /* SPE only */
	TMK_SUM_PERIOD,
	TMK_SUMS,
	/* Of PT and ETM. */
	TMK_SUM_INSTRUCTIONS = TMK_SUM_TIMED,
	TMK_SUM_CYCLES,
	TMK_SUM_DOUBTFUL_CYCLES,
	TMK_SUM_UNCOUNTED_CYCLES, /* where the instructions are not known */
};

struct tmk_group {
	/* The latest that was seen, and for a process its leader's. */
	const struct tmk_identity *identity;
	u64 sums[TMK_SUMS];
};

struct tmk_group_table;
/* One thread's additions. It holds some back, to make their cache misses overlap. */
struct tmk_group_adder;

/* Keys have @values values. */
struct tmk_group_table *tmk_group_table_create(size_t values);
void tmk_group_table_destroy(struct tmk_group_table *groups);
/* Thread safe. Returns the table's own copy of @key, which stands for the group. */
const struct tmk_group_key *
tmk_group_table_intern(struct tmk_group_table *groups,
		       const struct tmk_group_key *key);

struct tmk_group_adder *tmk_group_adder_create(struct tmk_group_table *groups);
/* The rows have one key, one owner and one confidence. */
void tmk_group_add(struct tmk_group_adder *adder,
		   const struct tmk_group_key *key, const struct tmk_row *rows,
		   size_t count);
/* Adds what was held back, and frees @adder. */
void tmk_group_adder_finish(struct tmk_group_adder *adder);

/*
 * Ends all adding, and returns the key of each group, in no order. The caller
 * frees the array.
 */
GPtrArray *tmk_group_table_list(struct tmk_group_table *groups);
/* @key is one of the table's own. */
struct tmk_group tmk_group_of(const struct tmk_group_table *groups,
			      const struct tmk_group_key *key);

#endif
