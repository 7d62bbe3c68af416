/* SPDX-License-Identifier: GPL-2.0-only */
/* When a run began, by the scheduler's accounts of run time. */
#ifndef TMK_SCHED_ACCOUNTS_H
#define TMK_SCHED_ACCOUNTS_H

#include "model/sideband.h"

/* @ran is the run's first account on its own CPU. The result is not before @earliest. */
u64 tmk_running_since(const struct tmk_sideband *sideband,
		      const struct tmk_sched_event *ran, u64 earliest);

#endif
