/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When only a period of a capture is wanted, the switches far from it are not
 * kept. They leave a gap, as lost ones do, so no answer can rest on them.
 */
#ifndef TMK_BASE_FOCUS_H
#define TMK_BASE_FOCUS_H

#include "base/sideband.h"

/* Makes room for @event among one CPU's @events, or returns false to drop it. */
bool tmk_focus_admits(const struct tmk_sideband *sideband,
		      enum tmk_origin origin, GArray *events,
		      const struct tmk_sched_event *event);

#endif /* TMK_BASE_FOCUS_H */
