/* SPDX-License-Identifier: GPL-2.0-only */
/* The values of a group as one sample has them. */
#ifndef TMK_CAPTURE_PERF_READING_H
#define TMK_CAPTURE_PERF_READING_H

#include "capture/perf_sample.h"

struct tmk_reading {
	bool has_times;
	u64 enabled;
	u64 off_pmu; /* how much of @enabled it spent off the PMU */
	GArray *ids; /* u64, the leader's first */
	GArray *values; /* u64 */
};

void tmk_reading_init(struct tmk_reading *reading);
void tmk_reading_deinit(struct tmk_reading *reading);

/* Fills the arrays anew. False unless there are values, each with its id. */
bool tmk_reading_parse(struct tmk_reading *reading,
		       const struct tmk_perf_sample *sample);

/* A table for the last value of each counter. */
struct tmk_set *tmk_last_values_create(void);
/*
 * Turns the values into what was counted since those in @last, and updates it.
 * If @first is not NULL, it gets the old value of each counter that it lacks.
 */
void tmk_reading_subtract(struct tmk_reading *reading,
			  const struct tmk_perf_file *perf, u32 tid,
			  struct tmk_set *last, struct tmk_set *first);

#endif /* TMK_CAPTURE_PERF_READING_H */
