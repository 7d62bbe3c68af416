/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of all CPUs, in order of time. */
#ifndef TMK_SCHED_MERGE_H
#define TMK_SCHED_MERGE_H

#include "sched/states.h"

/* @fn may set *@stops, to end it early. */
void tmk_merge_steps(const struct tmk_timeline *timeline, tmk_step_fn fn,
		     void *data, const bool *stops);

#endif
