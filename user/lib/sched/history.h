/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows each thread from state to state. */
#ifndef TMK_SCHED_HISTORY_H
#define TMK_SCHED_HISTORY_H

#include "model/history.h"
#include "sched/timeline.h"

void tmk_tell_history(const struct tmk_timeline *timeline,
		      const struct tmk_listener *listener);

#endif
