/* SPDX-License-Identifier: GPL-2.0-only */
/* Waits from the call chains of perf's sched_switch, which tell where each one began. */
#ifndef TMK_SESSION_PERF_WAITS_H
#define TMK_SESSION_PERF_WAITS_H

#include "model/waits.h"
#include "session/query.h"

/* Adds those that begin in @period, and each thread's last one before it. */
int tmk_read_perf_waits(const struct tmk_query *query, struct tmk_period period,
			struct tmk_waits *waits, struct tmk_error *err);

#endif
