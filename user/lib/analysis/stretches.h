/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a stretch where its thread changes its name or cgroup, or a quota holds it. */
#ifndef TMK_ANALYSIS_STRETCHES_H
#define TMK_ANALYSIS_STRETCHES_H

#include "model/history.h"
#include "model/waits.h"

static inline bool tmk_waits_for_cpu(const struct tmk_stretch *stretch)
{
	return stretch->state == TMK_PREEMPTED || stretch->state == TMK_WOKEN;
}

/* Its thread left its CPU before the recording began. */
static inline bool tmk_is_first_stretch(const struct tmk_stretch *stretch)
{
	return !stretch->left.time && !stretch->task->forks_seen;
}

/* The part of @whole from @from on in which its thread has one identity. */
struct tmk_stretch tmk_identity_part(const struct tmk_stretch *whole, u64 from);

/*
 * The part of @whole from @from on that lies in one throttle, or in none. Sets
 * *@throttle to that, or to NULL.
 */
struct tmk_stretch tmk_quota_part(const struct tmk_waits *waits,
				  const struct tmk_stretch *whole, u64 from,
				  const struct tmk_throttle **throttle);

/*
 * Throttles are recorded from a departure to the next arrival. So where the recording
 * lacks one of those, a thread that has a quota may have been held back unseen.
 */
bool tmk_may_hide_throttle(const struct tmk_waits *waits,
			   const struct tmk_stretch *stretch);

#endif
