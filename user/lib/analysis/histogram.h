/* SPDX-License-Identifier: GPL-2.0-only */
/* Percentiles of durations, in memory that does not grow with their number. */
#ifndef TMK_ANALYSIS_HISTOGRAM_H
#define TMK_ANALYSIS_HISTOGRAM_H

#include "util/types.h"

/* So many values give exact percentiles. With more, the error is at most 1/64. */
#define TMK_EXACT_VALUES 64

/* It is empty if it is all zero. */
struct tmk_histogram {
	/* Values wait here, since counting many at once misses the cache less. */
	u64 *recent;
	u8 recent_count;
	u8 recent_room;
	u16 first_bin;
	u16 bin_count;
	u32 *bins;
};

void tmk_histogram_deinit(struct tmk_histogram *histogram);
void tmk_histogram_make_room(struct tmk_histogram *histogram);

static inline void tmk_histogram_add(struct tmk_histogram *histogram, u64 value)
{
	if (histogram->recent_count == histogram->recent_room)
		tmk_histogram_make_room(histogram);
	histogram->recent[histogram->recent_count++] = value;
}

/* The least value that @percent of all do not exceed, or 0 if there is none. */
u64 tmk_histogram_percentile(struct tmk_histogram *histogram, u64 percent);

#endif
