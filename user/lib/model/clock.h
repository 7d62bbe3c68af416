/* SPDX-License-Identifier: GPL-2.0-only */
/* From the CPU's counter to the nanoseconds in which evidence is compared. */
#ifndef TMK_MODEL_CLOCK_H
#define TMK_MODEL_CLOCK_H

#include "util/types.h"

/* All that Arm guarantees of its counter, and all that PT records of the TSC. */
#define TMK_COUNTER_MASK (BIT(56) - 1)

#define TMK_NO_CLOCKID (-1)

struct tmk_clock {
	bool known;
	bool is_perf; /* otherwise its zero is arbitrary */
	bool is_measured; /* by the recorder, against the clock of perf record -k */
	u32 shift;
	u64 mult;
	u64 zero;
	u64 mask; /* the bits of a stamp that count */
	u64 reference; /* a full counter value from near the recording */
};

/* Both leave the clock unknown if the numbers make no sense. */
void tmk_clock_set_perf(struct tmk_clock *clock, u64 shift, u64 mult, u64 zero);
void tmk_clock_set_rate(struct tmk_clock *clock, u64 hz, u64 reference);

/* For a counter that wraps at @mask, and was at @cycles not long ago. */
void tmk_clock_set_short(struct tmk_clock *clock, u64 cycles, u64 mask);

/* Takes the reference from a time on this clock. */
void tmk_clock_anchor(struct tmk_clock *clock, u64 time);

/* The length of @counts, rounded up. */
u64 tmk_clock_span(const struct tmk_clock *clock, u64 counts);

static inline u64 tmk_clock_time(const struct tmk_clock *clock, u64 stamp)
{
	u64 ahead = (stamp - clock->reference) & clock->mask;
	u64 counter = clock->reference + ahead;
	__uint128_t product;

	if (ahead > clock->mask / 2)
		counter -= clock->mask + 1;
	product = (__uint128_t)counter * clock->mult;
	/* By halves: x86's shift across two registers is slow. */
	return clock->zero + ((u64)product >> clock->shift) +
	       ((u64)(product >> 64) << 1 << (63 - clock->shift));
}

#endif /* TMK_MODEL_CLOCK_H */
