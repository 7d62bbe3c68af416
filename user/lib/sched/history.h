/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the steps of all CPUs into each thread's stretches. A state is given only
 * where the records show it, and anything else is TMK_OFF_CPU or TMK_UNSEEN.
 */
#ifndef TMK_SCHED_HISTORY_H
#define TMK_SCHED_HISTORY_H

#include "model/filter.h"
#include "model/history.h"
#include "sched/timeline.h"

struct tmk_history_reach tmk_history_reach(const struct tmk_timeline *timeline);

/* It ends early, with a part of the history told, once @must_stop(@context) is true. */
void tmk_tell_history(const struct tmk_timeline *timeline,
		      const struct tmk_filter *filter,
		      const struct tmk_listener *listener,
		      bool (*must_stop)(const void *context),
		      const void *context);

#endif
