// SPDX-License-Identifier: GPL-2.0-only
#include "record/raw_clock.h"

#include "record/system.h"

#define SHIFT 40
/* A new fit would gain no more than the readings' own error. */
#define TOLERANCE_NS 100

static u64 scale(const struct tmk_block_clock *block, u64 counts)
{
	return (__uint128_t)counts * block->mult >> SHIFT;
}

static u64 distance(const struct tmk_block_clock *block,
		    const struct tmk_clock_pair *reading)
{
	return ABS((s64)(block->zero + scale(block, reading->stamp) -
			 reading->ns));
}

/* The line goes through the last reading, and rises by @ns in @counts. */
static void fit(struct tmk_raw_clock *clock, u64 ns, u64 counts)
{
	const struct tmk_clock_pair *reading =
		tmk_array_last(clock->readings, struct tmk_clock_pair);
	struct tmk_block_clock *block = &clock->block;

	*block = (struct tmk_block_clock){
		.shift = SHIFT,
		.mult = ((__uint128_t)ns << SHIFT) / MAX(counts, 1),
		.has_clockid = true,
		.clockid = CLOCK_MONOTONIC_RAW,
	};
	block->zero = reading->ns - scale(block, reading->stamp);
	tmk_array_for_each(reading, clock->readings)
		block->error = MAX(block->error,
				   distance(block, reading) + TOLERANCE_NS +
					   scale(block, reading->error));
}

void tmk_raw_clock_init(struct tmk_raw_clock *clock, u64 counter_hz,
			size_t max_readings)
{
	struct tmk_clock_pair now = tmk_system_clock_pair(CLOCK_MONOTONIC_RAW);

	clock->readings = tmk_array_new(struct tmk_clock_pair);
	clock->max_readings = max_readings;
	g_array_append_val(clock->readings, now);
	fit(clock, NSEC_PER_SEC, counter_hz);
}

void tmk_raw_clock_deinit(struct tmk_raw_clock *clock)
{
	g_clear_pointer(&clock->readings, g_array_unref);
}

bool tmk_raw_clock_update(struct tmk_raw_clock *clock)
{
	struct tmk_clock_pair now = tmk_system_clock_pair(CLOCK_MONOTONIC_RAW);
	const struct tmk_clock_pair *first;

	if (clock->readings->len == clock->max_readings)
		g_array_remove_index(clock->readings, 0);
	first = (void *)g_array_append_val(clock->readings, now)->data;
	if (distance(&clock->block, &now) <= TOLERANCE_NS)
		return false;
	fit(clock, now.ns - first->ns, now.stamp - first->stamp);
	return true;
}
