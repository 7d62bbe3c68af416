/* SPDX-License-Identifier: GPL-2.0-only */
/* From when a mapping may have been replaced by one whose record was lost. */
#ifndef TMK_MODEL_MAP_LOSSES_H
#define TMK_MODEL_MAP_LOSSES_H

#include "model/sideband.h"

/* An index of @lost_maps by pid. */
GHashTable *tmk_map_losses_create(const GArray *lost_maps);

/* When the first loss began that can have changed what @pid had at @time, or TMK_TIME_MAX. */
u64 tmk_map_losses_next(GHashTable *losses, u32 pid, u64 time);

/* When the last such loss ended that had begun by @time, or 0. */
u64 tmk_map_losses_last(GHashTable *losses, u32 pid, u64 time);

#endif /* TMK_MODEL_MAP_LOSSES_H */
