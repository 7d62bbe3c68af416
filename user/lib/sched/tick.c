// SPDX-License-Identifier: GPL-2.0-only
#include "sched/tick.h"

#include "capture/log_reader.h"
#include <elf.h>

/*
 * Arm counters that count in nanoseconds advance in steps of many, typically
 * at 24 MHz or more. No counter is known to be slower than 8 MHz.
 */
#define USUAL_STEP_NS 42
#define LARGEST_STEP_NS 125
#define MIN_STAMPS 64
#define MAX_STAMPS 4096

static u64 gcd(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* The largest step that divides the distances between the first stamps. */
static u64 step_in_stamps(const struct tmk_switch_log *log)
{
	g_autoptr(GArray) events = tmk_array_new(struct tmk_sched_event);
	const struct tmk_sched_event *event;
	u64 step = 0, stamps = 0, first = 0;
	struct tmk_error ignored; /* the timeline meets the same error */

	for (int cpu = 0; cpu < (int)log->cpus->len; cpu++) {
		const struct tmk_cpu_log *of_cpu = tmk_switch_log_of(log, cpu);

		for (size_t i = 0; of_cpu && i < of_cpu->pages->len; i++) {
			tmk_switch_log_read(log, cpu, i, events, &ignored);
			tmk_array_for_each(event, events) {
				first = first ?: event->begin;
				step = gcd(MAX(event->begin, first) -
						   MIN(event->begin, first),
					   step);
				if (++stamps == MAX_STAMPS)
					return MIN(step, LARGEST_STEP_NS);
			}
		}
	}
	return stamps < MIN_STAMPS ? 0 : MIN(step, LARGEST_STEP_NS);
}

u64 tmk_find_tick(const struct tmk_sideband *sideband, enum tmk_origin origin)
{
	u64 tick =
		tmk_clock_span(&sideband->clock, sideband->counter_step ?: 1);

	if (sideband->machine != EM_AARCH64 || tick > 1)
		return MAX(tick, 1);
	return MAX(step_in_stamps(&sideband->switches[origin]),
		   sideband->counter_step ? 1 : USUAL_STEP_NS);
}
