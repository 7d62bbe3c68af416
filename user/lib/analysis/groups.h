/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of events, grouped by any of their keys. */
#ifndef TMK_ANALYSIS_GROUPS_H
#define TMK_ANALYSIS_GROUPS_H

#include "model/row.h"

#define TMK_KEY_THREAD BIT(0)
#define TMK_KEY_PROCESS BIT(1)
#define TMK_KEY_CPU BIT(2)
#define TMK_KEY_SYMBOL BIT(3)
#define TMK_KEY_DSO BIT(4)
#define TMK_KEY_CGROUP BIT(5)
#define TMK_KEY_EVENT BIT(6)
#define TMK_KEY_LOCATION (TMK_KEY_SYMBOL | TMK_KEY_DSO)

/* The lifetime of the group for cycles that went by with tracing off. */
#define TMK_UNTRACED_LIFETIME UINT32_MAX

/* What is not grouped by is zero. */
struct tmk_group_key {
	u32 pid;
	u32 tid;
	u32 lifetime;
	s32 cpu;
	struct tmk_location location;
	const char *cgroup;
	const char *event; /* always: weights of two events are never added */
};

enum tmk_sum {
	TMK_SUM_SAMPLES,
	TMK_SUM_AMBIGUOUS,
	TMK_SUM_PERIOD,
	TMK_SUM_INSTRUCTIONS,
	TMK_SUM_CYCLES,
	TMK_SUM_DOUBTFUL_CYCLES,
	TMK_SUM_UNCOUNTED_CYCLES, /* where the instructions are not known */
	TMK_SUM_TIMED, /* samples that have a latency */
	TMK_SUM_LATENCY,
	TMK_SUM_L1_MISSES,
	TMK_SUM_LLC_MISSES,
	TMK_SUM_TLB_MISSES,
	TMK_SUM_MISPREDICTIONS,
	TMK_SUMS
};

struct tmk_group {
	struct tmk_group_key key;
	/* The latest that was seen, and for a process its leader's. */
	struct tmk_owner owner;
	u32 has; /* of any event in it */
	u64 sums[TMK_SUMS];
};

void tmk_group_add(struct tmk_group *group, const struct tmk_group *other);

struct tmk_tally;

struct tmk_tally *tmk_tally_create(u32 by);
void tmk_tally_destroy(struct tmk_tally *tally);

/* The events are from one source. */
void tmk_tally_add(struct tmk_tally *tally, const struct tmk_row *rows,
		   size_t count);
void tmk_tally_merge(struct tmk_tally *tally, const struct tmk_tally *other);

/* struct tmk_group, in no order. They belong to the tally. */
GPtrArray *tmk_tally_groups(const struct tmk_tally *tally);

#endif /* TMK_ANALYSIS_GROUPS_H */
