/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds when a quota held a thread back, from the episodes of its runqueue. */
#ifndef TMK_RECORD_RAW_THROTTLES_H
#define TMK_RECORD_RAW_THROTTLES_H

#include "model/sideband.h"
#include "record/waits.bpf.h"

/* Fills @periods, which has room for TMK_EPISODES, in order. Returns their number. */
size_t tmk_raw_throttle_periods(const struct tmk_raw_throttle *raw,
				struct tmk_period *periods);

/* The caller frees it. */
char *tmk_raw_throttle_cgroup(const struct tmk_raw_throttle *raw);

#endif
