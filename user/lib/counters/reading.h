/* SPDX-License-Identifier: GPL-2.0-only */
/* The values of a group as one sample has them. */
#ifndef TMK_COUNTERS_READING_H
#define TMK_COUNTERS_READING_H

#include "capture/perf_sample.h"

struct tmk_reading {
	bool has_times;
	u64 off_pmu; /* for so long it was enabled and did not run */
	GArray *ids; /* u64, the leader's first */
	GArray *values; /* u64 */
};

/* Fills the arrays anew. False unless there are values, each with its id. */
bool tmk_reading_parse(struct tmk_reading *reading,
		       const struct tmk_perf_sample *sample);

#endif /* TMK_COUNTERS_READING_H */
