// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/timeline.h"

#include <elf.h>

#include "attrib/slices.h"

/* A bracket this many times the median may hide an NMI or firmware. */
#define STALL_FACTOR 4
#define MEDIAN_SAMPLE 4096

/*
 * Arm counters that count in nanoseconds advance in steps of many, typically
 * at 24 MHz or more. No counter is known to be slower than 8 MHz.
 */
#define USUAL_STEP_NS 42
#define LARGEST_STEP_NS 125
#define STAMPS_TO_JUDGE_STEP 64

static u64 gcd(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static u64 step_in_stamps(const GPtrArray *cpus)
{
	const struct tmk_sched_event *event;
	u64 step = 0, stamps = 0, first = 0;

	for (unsigned int cpu = 0; cpu < cpus->len && step != 1; cpu++) {
		const GArray *events = cpus->pdata[cpu];

		if (!events)
			continue;
		tmk_array_for_each(event, events) {
			first = first ?: event->begin;
			step = gcd(MAX(event->begin, first) -
					   MIN(event->begin, first),
				   step);
			if (++stamps == MEDIAN_SAMPLE)
				return MIN(step, LARGEST_STEP_NS);
		}
	}
	return stamps < STAMPS_TO_JUDGE_STEP ? 0 : MIN(step, LARGEST_STEP_NS);
}

static u64 find_tick(const struct tmk_sideband *sideband, const GPtrArray *cpus)
{
	u64 tick =
		tmk_clock_span(&sideband->clock, sideband->counter_step ?: 1);

	if (sideband->machine != EM_AARCH64 || tick > 1)
		return MAX(tick, 1);
	return MAX(step_in_stamps(cpus),
		   sideband->counter_step ? 1 : USUAL_STEP_NS);
}

static bool is_stamped_twice(const struct tmk_slice *slice)
{
	return !(slice->flags & (TMK_SLICE_OPEN_BEGIN | TMK_SLICE_OPEN_END |
				 TMK_SLICE_NO_SWITCH));
}

static int compare_lengths(const void *a, const void *b)
{
	return tmk_compare(*(const u64 *)a, *(const u64 *)b);
}

static u64 median_bracket(const struct tmk_timeline *timeline)
{
	g_autoptr(GArray) lengths = tmk_array_new(u64);

	for (unsigned int cpu = 0; cpu < timeline->cpus->len; cpu++) {
		const GArray *slices = timeline->cpus->pdata[cpu];

		for (size_t i = 1; slices && i < slices->len;
		     i += slices->len / MEDIAN_SAMPLE + 1) {
			const struct tmk_slice *slice =
				&g_array_index(slices, struct tmk_slice, i);
			u64 length = slice->end - slice->begin;

			if (is_stamped_twice(slice))
				g_array_append_val(lengths, length);
		}
	}
	g_array_sort(lengths, compare_lengths);
	return lengths->len ?
		       g_array_index(lengths, u64, (lengths->len - 1) / 2) :
		       0;
}

static void mark_slices(GArray *slices, u64 longest, bool knows_traced)
{
	struct tmk_slice *slice;

	tmk_array_for_each(slice, slices) {
		if (slice->end - slice->begin > longest &&
		    is_stamped_twice(slice))
			slice->flags |= TMK_SLICE_DISTURBED;
		if (knows_traced && slice->task && !slice->task->traced)
			slice->flags |= TMK_SLICE_UNLISTED;
	}
}

static void free_slices(void *slices)
{
	if (slices)
		g_array_unref(slices);
}

void tmk_timeline_init(struct tmk_timeline *timeline, enum tmk_origin origin,
		       struct tmk_sideband *sideband, struct tmk_tasks *tasks)
{
	GPtrArray *cpus = sideband->sched[origin];
	u64 longest;

	if (origin == TMK_FROM_PERF &&
	    (!sideband->has_switch_records || sideband->perf_lost_anywhere))
		g_ptr_array_set_size(cpus, 0);
	*timeline = (struct tmk_timeline){
		.origin = origin,
		.cpus = tmk_ptr_array_new(free_slices),
		.tick = find_tick(sideband, cpus),
	};
	for (unsigned int cpu = 0; cpu < cpus->len; cpu++) {
		g_autoptr(GArray) events = g_steal_pointer(&cpus->pdata[cpu]);

		g_ptr_array_add(timeline->cpus,
				events ? tmk_slices_build(events, origin,
							  sideband, tasks) :
					 NULL);
	}

	longest = STALL_FACTOR * median_bracket(timeline) + timeline->tick;
	for (unsigned int cpu = 0; cpu < timeline->cpus->len; cpu++)
		if (timeline->cpus->pdata[cpu])
			mark_slices(timeline->cpus->pdata[cpu], longest,
				    tasks->knows_traced);
}

void tmk_timeline_deinit(struct tmk_timeline *timeline)
{
	g_clear_pointer(&timeline->cpus, g_ptr_array_unref);
}
