/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SESSION_WINDOW_H
#define TMK_SESSION_WINDOW_H

#include "session/plan.h"

/* Takes out of @plan the chunks that hold nothing within --time. */
int tmk_plan_narrow(GArray *plan, const struct tmk_filter *filter,
		    const struct tmk_clock *clock, struct tmk_error *err);

#endif /* TMK_SESSION_WINDOW_H */
