/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From the guest's counter, which ticks once an instruction at 1 GHz, to the
 * clocks of the emulated machine. Every stamp of a capture takes this path.
 */
#ifndef LAB_CLOCK_H
#define LAB_CLOCK_H

#include "tools/util.h"

#define GUEST_HZ 1000000000

struct clock {
	uint64_t seed;
	bool stretch;
	uint64_t tick; /* nanoseconds in one count */
	uint64_t step; /* the counter advances by this many counts at a time */
};

/* Counter to perf's clock, as in TIME_CONV and the marker file. */
struct conversion {
	uint64_t shift;
	uint64_t mult;
	uint64_t zero;
	uint64_t cycles;
	uint64_t mask;
};

/* Cycles of a 1 GHz core. */
uint64_t clock_cycles(const struct clock *clock, uint64_t guest_time);
uint64_t clock_counter(const struct clock *clock, uint64_t guest_time);
/* The most counts that can lie between two times @guest_span apart. */
uint64_t clock_longest_span(const struct clock *clock, uint64_t guest_span);
/* That counter value in nanoseconds. */
uint64_t clock_ns(const struct clock *clock, uint64_t guest_time);
/* Turns the guest's conversion into that of the emulated counter. */
void clock_convert(const struct clock *clock, struct conversion *conversion);

#endif /* LAB_CLOCK_H */
