/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a call took as long as it did. docs/why.md defines the result. */
#ifndef TMK_WHY_WHY_H
#define TMK_WHY_WHY_H

#include "session/query.h"

enum tmk_why_cause {
	TMK_WHY_UNKNOWN,
	TMK_WHY_RUNNING,
	TMK_WHY_INTERRUPT,
	TMK_WHY_STOLEN,
	TMK_WHY_CPU_WAIT,
	TMK_WHY_THROTTLED,
	TMK_WHY_TIMER,
	TMK_WHY_DISK,
	TMK_WHY_NETWORK,
	TMK_WHY_CAUSES
};

extern const char *const tmk_why_causes[TMK_WHY_CAUSES];

/* A part of the critical path, or the sum of those with one thread, cause and stack. */
struct tmk_why_row {
	u64 time; /* at which it, or the first of them, began */
	u64 duration;
	u64 usual; /* of a sum: the same figure for a usual call */
	const struct tmk_task *task;
	struct tmk_owner owner;
	struct tmk_owner other; /* who had the CPU, or TMK_NOBODY */
	enum tmk_why_cause cause;
	u32 depth; /* hops from the caller to @task */
	int priority; /* or TMK_NO_PRIORITY */
	u64 samples;
	bool has_misses; /* the samples tell these two */
	u64 l1_misses;
	u64 llc_misses;
	/* Each may be NULL. */
	const char *cgroup;
	const char *syscall;
	const char *stack;
	const char *symbol; /* the program's own function in that stack */
	const char *story;
	const char *deed; /* the end of the story: what @task itself did */
};

#define TMK_NO_PRIORITY INT_MIN

struct tmk_why {
	const struct tmk_task *task; /* that made the call */
	struct tmk_period period;
	const char *trigger; /* NULL unless a trigger timed the call */
	const char *sentence;
	GArray *rows; /* the largest first */
	GArray *timeline; /* in order of time, with no holes; empty unless it was asked for */

	GArray *calls; /* u64: how long each timed call took, the shortest first */
	u64 limit; /* of the trigger, or 0 */
	size_t usual_calls; /* that @usual rests on */
	u64 usual; /* their mean duration */
	GStringChunk *strings;
};

/*
 * Explains the call that the query's --tid and --time name, or else that of the
 * capture's trigger. It takes over the query's filter and its decode. Call
 * tmk_why_deinit() also if this fails.
 */
int tmk_why_init(struct tmk_why *why, struct tmk_query *query,
		 bool with_timeline, struct tmk_error *err);
void tmk_why_deinit(struct tmk_why *why);

#endif
