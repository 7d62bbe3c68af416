// SPDX-License-Identifier: GPL-2.0-only
#include "model/clock.h"

#define RATE_SHIFT 32

void tmk_clock_set_perf(struct tmk_clock *clock, u64 shift, u64 mult, u64 zero)
{
	if (!mult || shift > 63)
		return;
	*clock = (struct tmk_clock){
		.known = true,
		.is_perf = true,
		.shift = shift,
		.mult = mult,
		.zero = zero,
		.mask = TMK_COUNTER_MASK,
	};
}

void tmk_clock_set_rate(struct tmk_clock *clock, u64 hz, u64 reference)
{
	if (!hz)
		return;
	tmk_clock_set_perf(clock, RATE_SHIFT, (NSEC_PER_SEC << RATE_SHIFT) / hz,
			   0);
	clock->is_perf = false;
	clock->reference = reference;
}

void tmk_clock_set_short(struct tmk_clock *clock, u64 cycles, u64 mask)
{
	if (mask & TMK_COUNTER_MASK) {
		clock->reference = cycles;
		clock->mask = mask & TMK_COUNTER_MASK;
	}
}

void tmk_clock_anchor(struct tmk_clock *clock, u64 time)
{
	s64 since_zero = (s64)(time - clock->zero);

	if (clock->known && since_zero > 0)
		clock->reference =
			((__uint128_t)since_zero << clock->shift) / clock->mult;
}

u64 tmk_clock_span(const struct tmk_clock *clock, u64 counts)
{
	__uint128_t scaled = (__uint128_t)counts * clock->mult;

	return (scaled + BIT(clock->shift) - 1) >> clock->shift;
}
