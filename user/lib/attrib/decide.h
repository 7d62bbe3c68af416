/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one decision. Each kind of evidence only narrows a set of candidates, and
 * tmk_decide() alone turns such a set into an owner and a confidence.
 */
#ifndef TMK_ATTRIB_DECIDE_H
#define TMK_ATTRIB_DECIDE_H

#include "model/tasks.h"

/* The tasks that may have run something. */
struct tmk_candidates {
	struct tmk_owner likely; /* TMK_NOBODY if the evidence names no task */
	u32 rival; /* the tid of the next likeliest, or TMK_NO_ID */
	bool is_open; /* it may also be a task that the evidence cannot name */
	u8 evidence; /* what narrowed the set last */
	bool context_ahead; /* these two are as in struct tmk_attribution */
	bool contested;
};

static inline struct tmk_candidates tmk_only(struct tmk_owner owner,
					     enum tmk_evidence evidence)
{
	return (struct tmk_candidates){ .likely = owner,
					.rival = TMK_NO_ID,
					.evidence = evidence };
}

#define TMK_ANYONE tmk_only(TMK_NOBODY, TMK_BY_NOTHING)

/* @task may be NULL. */
static inline struct tmk_candidates
tmk_only_task(const struct tmk_task *task, u64 time, enum tmk_evidence evidence)
{
	return task ? tmk_only(tmk_task_owner(task, time), evidence) :
		      TMK_ANYONE;
}

/* @tid may be TMK_NO_ID, for a task that cannot be named. */
static inline void tmk_add_rival(struct tmk_candidates *set, u32 tid)
{
	set->rival = tid;
	set->is_open |= tid == TMK_NO_ID;
}

static inline bool tmk_names_any(const struct tmk_candidates *set)
{
	return set->likely.tid != TMK_NO_ID;
}

static inline bool tmk_is_single(const struct tmk_candidates *set)
{
	return tmk_names_any(set) && set->rival == TMK_NO_ID && !set->is_open;
}

struct tmk_attribution tmk_decide(const struct tmk_candidates *set);

#endif
