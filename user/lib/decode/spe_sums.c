// SPDX-License-Identifier: GPL-2.0-only
#include "decode/spe_sums.h"

#define FIELD(field) tmk_spe_field(layout, record, field)
#define NEEDED (TMK_HAS_COUNTER | TMK_HAS_LATENCY(TMK_LATENCY_TOTAL))

/* Four counts share a word. This moves the bit of each miss to its lane. */
static inline u64 miss_lanes(u64 events)
{
	u64 bits = events / TMK_EVENT_MISS(0) & 0x55;

	return bits * (1 | BIT(14) | BIT(28) | BIT(42)) & 0x0001000100010001ULL;
}

static inline bool is_in_run(const struct tmk_spe_timing *timing,
			     struct tmk_sure_run run, u32 wanted,
			     const struct tmk_spe_layout *layout,
			     const u8 *record)
{
	u64 time = tmk_clock_time(&timing->clock, FIELD(TMK_SPE_TIMESTAMP));
	u16 cycles = FIELD(TMK_SPE_LATENCY + TMK_LATENCY_TOTAL);

	return (layout->has & NEEDED) == NEEDED &&
	       !tmk_spe_is_saturated(cycles) && time < run.before &&
	       time > run.after + tmk_spe_lateness(timing, cycles) &&
	       (!(layout->has & wanted & TMK_HAS_CONTEXT) ||
		(u32)FIELD(TMK_SPE_CONTEXT) == run.tid);
}

size_t tmk_spe_sum(const struct tmk_chunk *chunk,
		   const struct tmk_spe_timing *timing, struct tmk_sure_run run,
		   const struct tmk_spe_record *records, size_t count,
		   struct tmk_event *sum)
{
	u32 wanted = chunk->ignores_context ? 0 : TMK_HAS_CONTEXT, has = 0;
	struct tmk_op_sums ops = sum->ops;
	u64 misses = 0;
	size_t done;

	for (done = 0; done < count; done++) {
		const struct tmk_spe_layout *layout = records[done].layout;
		const u8 *record = chunk->data + records[done].offset;

		if (!is_in_run(timing, run, wanted, layout, record))
			break;
		has |= layout->has;
		misses +=
			miss_lanes(FIELD(TMK_SPE_EVENTS) & layout->events_mask);
#pragma GCC unroll 3
		for (int i = 0; i < TMK_LATENCIES; i++) {
			u32 timed = i == TMK_LATENCY_TOTAL ||
				    layout->has & TMK_HAS_LATENCY(i);

			ops.timed[i] += timed;
			ops.latency[i] += (u16)FIELD(TMK_SPE_LATENCY + i) &
					  -timed;
		}
	}
	ops.count += done;
	for (int i = 0; i < TMK_MISSES; i++)
		ops.misses[i] += (u16)(misses >> 16 * i);
	sum->ops = ops;
	sum->has |= has & ~TMK_HAS_CONTEXT;
	return done;
}
