// SPDX-License-Identifier: GPL-2.0-only
#include "tools/clock.h"

#define COARSEST 8192
#define FINEST 16
/* No stretch takes an instruction below this fraction of a cycle. */
#define MAX_IPC 4

/* In [0, 1), and the same whenever @key comes up again. */
static double noise(uint64_t seed, uint64_t key)
{
	uint64_t x = key ^ (seed << 48);

	for (int round = 0; round < 3; round++)
		x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15;
	return (double)(x >> 32) / 0x1p32;
}

/*
 * Halves an interval again and again, and deals its duration unevenly to the
 * halves. That is uneven at every scale that a switch has, needs no table, and
 * keeps the mean rate, so a tick of N still spans N instructions on average.
 */
static uint64_t stretch(uint64_t seed, uint64_t time)
{
	uint64_t base = time - time % COARSEST, low = base;
	double start = 0, length = COARSEST;

	for (uint64_t half = COARSEST / 2; half >= FINEST; half /= 2) {
		double first = length * (0.15 + 0.7 * noise(seed, low + half));

		if (time < low + half) {
			length = first;
		} else {
			low += half;
			start += first;
			length -= first;
		}
	}
	start += length * (double)(time - low) / FINEST;
	return base +
	       (uint64_t)((start * (MAX_IPC - 1) + (double)(time - base)) /
			  MAX_IPC);
}

uint64_t clock_cycles(const struct clock *clock, uint64_t guest_time)
{
	return clock->stretch ? stretch(clock->seed, guest_time) : guest_time;
}

uint64_t clock_counter(const struct clock *clock, uint64_t guest_time)
{
	uint64_t counts = clock_cycles(clock, guest_time) / clock->tick;

	return counts - counts % clock->step;
}

/* Stretching keeps a time within its interval of COARSEST. */
uint64_t clock_longest_span(const struct clock *clock, uint64_t guest_span)
{
	return (guest_span + (clock->stretch ? 2 * COARSEST : 0)) /
		       clock->tick +
	       clock->step;
}

uint64_t clock_ns(const struct clock *clock, uint64_t guest_time)
{
	return clock_counter(clock, guest_time) * clock->tick;
}

void clock_convert(const struct clock *clock, struct conversion *conversion)
{
	if (conversion->mult != 1ULL << conversion->shift)
		errx(1, "the guest's counter does not run at 1 GHz");

	conversion->mult *= clock->tick;
	while (conversion->mult > UINT32_MAX) {
		conversion->mult /= 2;
		conversion->shift--;
	}
	conversion->cycles = clock_counter(clock, conversion->cycles);
}
