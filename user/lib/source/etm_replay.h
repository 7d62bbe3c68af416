/* SPDX-License-Identifier: GPL-2.0-only */
/* From a lane's elements to events. */
#ifndef TMK_SOURCE_ETM_REPLAY_H
#define TMK_SOURCE_ETM_REPLAY_H

#include "source/etm_elements.h"
#include "source/etm_lanes.h"

/* @shares_sink: other CPUs' buffers may have this CPU's trace, too. */
int tmk_etm_replay(const struct tmk_chunk *chunk, struct tmk_batch *batch,
		   const struct tmk_etm_lane *lane,
		   const struct tmk_etm_elements *elements, bool shares_sink);

#endif /* TMK_SOURCE_ETM_REPLAY_H */
