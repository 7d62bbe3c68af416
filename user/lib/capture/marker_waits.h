/* SPDX-License-Identifier: GPL-2.0-only */
/* The marker blocks of waits and throttles, which are read when a query needs them. */
#ifndef TMK_CAPTURE_MARKER_WAITS_H
#define TMK_CAPTURE_MARKER_WAITS_H

#include "capture/capture.h"
#include "model/waits.h"

/*
 * Adds all that touches @period to @waits, unsorted. With @only_throttles, it leaves
 * out all but those and the steal. Damage is noted, and is no error.
 */
int tmk_marker_read_waits(const struct tmk_capture *capture,
			  const struct tmk_tasks *tasks,
			  struct tmk_period period, bool only_throttles,
			  struct tmk_waits *waits, struct tmk_notes *notes,
			  struct tmk_error *err);

/* The same for all of one of the sideband's blocks. */
int tmk_marker_read_wait_block(const struct tmk_capture *capture,
			       const struct tmk_tasks *tasks,
			       const struct tmk_wait_block *block,
			       struct tmk_waits *waits, struct tmk_notes *notes,
			       struct tmk_error *err);

#endif
