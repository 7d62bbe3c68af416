/* SPDX-License-Identifier: GPL-2.0-only */
/* From a CPU stream's elements to events. */
#ifndef TMK_DECODE_ETM_REPLAY_H
#define TMK_DECODE_ETM_REPLAY_H

#include "decode/etm_demux.h"
#include "decode/etm_elements.h"

/* @shares_sink: other CPUs' buffers may have this CPU's trace, too. */
int tmk_etm_replay(const struct tmk_chunk *chunk,
		   struct tmk_owner_cursor *cursor,
		   const struct tmk_cpu_stream *cpu_stream,
		   const struct tmk_etm_elements *elements, bool shares_sink);

#endif /* TMK_DECODE_ETM_REPLAY_H */
