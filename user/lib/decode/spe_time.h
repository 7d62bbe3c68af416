/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An SPE stamp is taken at some moment between selecting the operation and
 * finishing it, and only the total latency says how far apart those were.
 */
#ifndef TMK_DECODE_SPE_TIME_H
#define TMK_DECODE_SPE_TIME_H

#include "decode/source.h"

struct tmk_spe_timing {
	struct tmk_clock clock;
	u64 ns_per_cycle_q16;
	u32 flags; /* of an event with a stamp; 0 without a clock */
};

/* Latency counters have 12 or 16 bits, and stay at their maximum. */
static inline bool tmk_spe_is_saturated(u16 cycles)
{
	return cycles == 0xfff || cycles == 0xffff;
}

static inline u64 tmk_spe_lateness(const struct tmk_spe_timing *timing,
				   u16 cycles)
{
	return (cycles * timing->ns_per_cycle_q16 + 0xffff) >> 16;
}

#endif
