/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel writes the thread into each SAMPLE record. So even a timer's samples
 * show whether the markers are right, and on the same clock as perf.
 */
#ifndef TMK_VALIDATE_SAMPLES_H
#define TMK_VALIDATE_SAMPLES_H

#include "session/query.h"

struct tmk_witness {
	u64 time;
	int cpu;
	u32 tid;
};

struct tmk_agreement {
	u64 compared; /* those for which the switches name a thread */
	u64 contradicted;
};

/* Sorts @witnesses, an array of struct tmk_witness. */
struct tmk_agreement tmk_compare_samples(const struct tmk_query *query,
					 GArray *witnesses);

#endif
