/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a report needs only each task's totals, the records inside a run get no events. */
#ifndef TMK_DECODE_SPE_SUMS_H
#define TMK_DECODE_SPE_SUMS_H

#include "decode/spe_recall.h"
#include "decode/spe_time.h"

/*
 * Adds the first @records of @chunk that lie in @run to @sum, whose flags it
 * sets too, and returns how many. They must be no more than UINT16_MAX.
 */
size_t tmk_spe_sum(const struct tmk_chunk *chunk,
		   const struct tmk_spe_timing *timing, struct tmk_sure_run run,
		   const struct tmk_spe_record *records, size_t count,
		   struct tmk_event *sum);

#endif
