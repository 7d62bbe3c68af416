/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SCHED_TICK_H
#define TMK_SCHED_TICK_H

#include "model/sideband.h"

/* The step by which the stamps from @origin advance, in nanoseconds. */
u64 tmk_find_tick(const struct tmk_sideband *sideband, enum tmk_origin origin);

#endif
