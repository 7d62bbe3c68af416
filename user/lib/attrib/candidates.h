/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tasks that may have run something. Each kind of evidence lists those that
 * it admits in a set of its own, and the sets are intersected. Likelihood only
 * orders the members.
 */
#ifndef TMK_ATTRIB_CANDIDATES_H
#define TMK_ATTRIB_CANDIDATES_H

#include "model/tasks.h"

#define TMK_MAX_CANDIDATES 256
#define TMK_IDLE_TID 0

/* As a member, this stands for every task that the set does not list. */
#define TMK_ANY_TASK TMK_NOBODY

/* It is large, so start one with tmk_candidates_init() and not with = {}. */
struct tmk_candidates {
	u32 count;
	bool is_open; /* TMK_ANY_TASK is a member */
	u8 evidence; /* what narrowed the set last */
	bool context_ahead; /* these two are as in struct tmk_attribution */
	bool contested;
	struct tmk_owner
		members[TMK_MAX_CANDIDATES + 1]; /* the likeliest first */
};

/* Starts an empty set, for the tasks that @evidence admits. */
static inline void tmk_candidates_init(struct tmk_candidates *set,
				       enum tmk_evidence evidence)
{
	set->count = 0;
	set->is_open = false;
	set->evidence = evidence;
	set->context_ahead = false;
	set->contested = false;
}

/* Lists @owner last, unless it is a member. A set that is full becomes open. */
void tmk_candidates_add(struct tmk_candidates *set, struct tmk_owner owner);

/* A @task of NULL is any task. */
static inline void tmk_candidates_add_task(struct tmk_candidates *set,
					   const struct tmk_task *task,
					   u64 time)
{
	tmk_candidates_add(set,
			   task ? tmk_task_owner(task, time) : TMK_ANY_TASK);
}

/* Whether @tid is listed. TMK_NO_ID asks for TMK_ANY_TASK. */
bool tmk_candidates_lists(const struct tmk_candidates *set, u32 tid);

/* Whether any task is in both sets. */
bool tmk_candidates_meet(const struct tmk_candidates *a,
			 const struct tmk_candidates *b);

/*
 * Keeps the tasks that @by admits too, in the order of @by. If there is none, a
 * premise of either has failed: @set is then contested, and lists those of both.
 */
void tmk_candidates_intersect(struct tmk_candidates *set,
			      const struct tmk_candidates *by);

/* Rules out @tid. If no task is left, @set is contested, and open. */
void tmk_candidates_exclude(struct tmk_candidates *set, u32 tid);

/* Makes @tid the likeliest, if it is listed. */
void tmk_candidates_prefer(struct tmk_candidates *set, u32 tid);

/* TMK_NO_ID if that is a task which the evidence cannot name. */
static inline u32 tmk_likeliest_tid(const struct tmk_candidates *set)
{
	return set->count ? set->members[0].tid : TMK_NO_ID;
}

static inline bool tmk_names_any(const struct tmk_candidates *set)
{
	return tmk_likeliest_tid(set) != TMK_NO_ID;
}

static inline bool tmk_is_single(const struct tmk_candidates *set)
{
	return set->count == 1 && !set->is_open;
}

#endif /* TMK_ATTRIB_CANDIDATES_H */
