/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * In an x86 KVM guest the counter does not convert to perf's usual clock. perf then
 * runs on CLOCK_MONOTONIC_RAW, which NTP leaves alone, and this measures the
 * conversion to that.
 */
#ifndef TMK_RECORD_RAW_CLOCK_H
#define TMK_RECORD_RAW_CLOCK_H

#include "capture/layout.h"
#include "util/types.h"

struct tmk_raw_clock {
	GArray *readings; /* struct tmk_clock_pair */
	size_t max_readings;
	struct tmk_block_clock block;
};

/* @block begins with the rate @counter_hz, and later fits the last @max_readings. */
void tmk_raw_clock_init(struct tmk_raw_clock *clock, u64 counter_hz,
			size_t max_readings);
void tmk_raw_clock_deinit(struct tmk_raw_clock *clock);

/* Takes a reading. Returns whether @block did not fit that, and has changed. */
bool tmk_raw_clock_update(struct tmk_raw_clock *clock);

#endif
