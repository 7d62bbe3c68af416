/* SPDX-License-Identifier: GPL-2.0-only */
/* A capture can have too many waits to hold, so a query reads those that it needs. */
#ifndef TMK_SESSION_WAITS_H
#define TMK_SESSION_WAITS_H

#include "model/waits.h"
#include "session/query.h"

/*
 * Adds all that touches @period to @waits, and sorts them. They come from the marker
 * file, or else from the call chains of perf's sched_switch. With @only_throttles,
 * it leaves out all but those and the steal.
 */
int tmk_query_waits(struct tmk_query *query, struct tmk_period period,
		    bool only_throttles, struct tmk_waits *waits,
		    struct tmk_error *err);

#endif
