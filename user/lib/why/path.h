/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The critical path. Where a thread slept and another woke it, the waker's history
 * over the same time takes the place of the sleep, and so on down the chain.
 */
#ifndef TMK_WHY_PATH_H
#define TMK_WHY_PATH_H

#include "why/journal.h"
#include "why/why.h"

/* Where a thread was when it left its CPU. */
struct tmk_departure_site {
	const struct tmk_wait *wait; /* may be NULL */
	u64 address; /* of user code, or 0 */
	u64 time;
};

/* Of a longer chain, only the first and the last thread are named. */
#define TMK_MAX_NAMED_HOPS 4

/* A thread in the chain of wakers. It is counted by references. */
struct tmk_hop {
	const struct tmk_task *task;
	/*
	 * The thread that @task woke, or NULL for the caller. Beyond the named hops it is
	 * the one that woke the caller, so that no part keeps a long chain in memory.
	 */
	struct tmk_hop *sleeper;
	struct tmk_departure_site site; /* of the thread that @task woke */
	u32 depth;
	u32 references;
	bool is_fork; /* @task started @sleeper, and did not wake it */
};

struct tmk_hop *tmk_hop_get(struct tmk_hop *hop);
void tmk_hop_put(struct tmk_hop *hop);

/* What keeps a part from having a cause. */
enum tmk_doubt {
	TMK_DOUBT_NO_RECORDS,
	TMK_DOUBT_NO_WAKER, /* it slept; @name is the handler that woke it, if any did */
	TMK_DOUBT_INTERRUPTS, /* it had a CPU */
	TMK_DOUBT_QUOTA, /* it was runnable, and may have been throttled */
};

struct tmk_part {
	u64 begin;
	u64 end;
	struct tmk_hop *hop; /* take a reference to keep it */
	const struct tmk_task *other; /* that had the CPU, or NULL */
	struct tmk_departure_site site;
	/* Of an interrupt, or of the cgroup that throttled it. */
	const char *name;
	u8 cause;
	u8 doubt;
	bool is_runnable;
};

struct tmk_call {
	struct tmk_period period;
	const struct tmk_task *task;
};

/* Each call's parts come from its end to its beginning, and have no holes. */
typedef void (*tmk_part_fn)(void *data, const struct tmk_call *call,
			    const struct tmk_part *part);

/* Follows all of @calls, an array of struct tmk_call, in one reading of @journal. */
int tmk_follow_paths(struct tmk_journal *journal, const struct tmk_query *query,
		     const struct tmk_waits *waits, const GArray *calls,
		     tmk_part_fn fn, void *data);

#endif
