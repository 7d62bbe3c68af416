/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Time is evidence only if the trace's stamps and the kernel's are on one clock.
 * Where they are not, few rows show it, but all are wrong. So some pieces of each
 * stream are decoded first. They depend on the capture alone, not on any filter.
 */
#ifndef TMK_SESSION_CLOCK_CHECK_H
#define TMK_SESSION_CLOCK_CHECK_H

#include "session/query.h"

/* Sets @holds, and notes why if it is false. */
int tmk_check_clock(const struct tmk_query *query, bool *holds,
		    struct tmk_error *err);

#endif /* TMK_SESSION_CLOCK_CHECK_H */
