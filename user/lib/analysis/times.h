/* SPDX-License-Identifier: GPL-2.0-only */
/* The time that threads, or groups of them, spent in each state, and who kept them waiting. */
#ifndef TMK_ANALYSIS_TIMES_H
#define TMK_ANALYSIS_TIMES_H

#include "analysis/histogram.h"
#include "session/query.h"
#include "util/set.h"

#define TMK_TIMES_THREAD BIT(0)
#define TMK_TIMES_PROCESS BIT(1)
#define TMK_TIMES_COMM BIT(2)
#define TMK_TIMES_CGROUP BIT(3)
#define TMK_TIMES_CPU BIT(4)
#define TMK_TIMES_OTHER BIT(5) /* all pairs are wanted, however many */
#define TMK_TIMES_OF_TASKS (TMK_TIMES_CPU - 1)

/* The threads that count as one. What is no key is zero. */
struct tmk_party {
	const struct tmk_task *task;
	u64 process;
	const char *comm;
	const char *cgroup;
};

struct tmk_times_row {
	struct tmk_party party;
	s64 cpu;

	struct tmk_owner
		owner; /* of its last stretch; it has no identity before that */
	u64 ns[TMK_STATES];
	u64 switches;
	u64 max_wait_ns;
	struct tmk_histogram waits;
	bool misses_irqs;
	bool misses_runs; /* these two go beyond what @ns shows */
	bool misses_wakeups;
	bool misses_holders;
	u64 irq_ns;
	u64 throttled_ns;
	u64 wait_p50_ns;
	u64 wait_p99_ns;
	const struct tmk_pair *worst; /* may be NULL */
};

enum tmk_holder {
	TMK_HELD_BY_TASK,
	TMK_HELD_BY_IDLE,
	TMK_HELD_BY_UNNAMED
};

/* How long @other had the CPUs for which the threads of @row waited. */
struct tmk_pair {
	struct tmk_times_row *row;
	struct tmk_party other;
	u64 holder;

	const struct tmk_task *task; /* the last of @other that did, or NULL */
	u64 time; /* at which to take its name */
	u64 ns;
};

struct tmk_times {
	u32 keys; /* set first */
	struct tmk_set *rows;
	struct tmk_set *pairs; /* NULL if there were too many */
	bool shows_quotas;
	bool may_miss_throttles; /* at the edges of the recording */
};

/* Call tmk_times_deinit() also if this fails. */
int tmk_times_sum(struct tmk_times *times, struct tmk_query *query,
		  struct tmk_error *err);
void tmk_times_deinit(struct tmk_times *times);

/* The keys by which the holders of a CPU are told apart. */
static inline u32 tmk_other_keys(u32 keys)
{
	return keys & TMK_TIMES_OF_TASKS ?: TMK_TIMES_THREAD;
}

static inline bool tmk_knows_runs(const struct tmk_times_row *row)
{
	return !row->ns[TMK_UNSEEN] && !row->misses_runs;
}

static inline bool tmk_knows_waits(const struct tmk_times_row *row)
{
	return tmk_knows_runs(row) && !row->ns[TMK_OFF_CPU] &&
	       !row->misses_wakeups;
}

#endif
