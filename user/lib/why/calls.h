/* SPDX-License-Identifier: GPL-2.0-only */
/* Which call to explain, and which usual ones to set beside it. */
#ifndef TMK_WHY_CALLS_H
#define TMK_WHY_CALLS_H

#include "why/path.h"

/* Fills in what @why says of calls. The first that is added to @calls is the one to explain. */
int tmk_why_choose_calls(struct tmk_why *why, const struct tmk_query *query,
			 GArray *calls, struct tmk_error *err);

#endif
