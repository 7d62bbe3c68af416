// SPDX-License-Identifier: GPL-2.0-only
#include "format/measures.h"

#define MEASURE(name, cell)                                              \
	static struct tmk_cell get_##name(const struct tmk_group *group, \
					  const struct tmk_group *total) \
	{                                                                \
		return cell;                                             \
	}
/* It is empty if no row of the event has the field. */
#define SUM(name, flag, sum) MEASURE(name, sum_if(group, total, flag, sum))

static struct tmk_cell sum_if(const struct tmk_group *group,
			      const struct tmk_group *total, u32 flag,
			      enum tmk_sum sum)
{
	return tmk_cell_if(total->has & flag, TMK_CELL_NUMBER,
			   group->sums[sum]);
}

/* By the best measure of time that the event has. */
static struct tmk_cell get_percent(const struct tmk_group *group,
				   const struct tmk_group *total)
{
	enum tmk_sum sum = TMK_SUM_SAMPLES;

	if (total->sums[TMK_SUM_CYCLES])
		sum = TMK_SUM_CYCLES;
	else if (total->sums[TMK_SUM_INSTRUCTIONS])
		sum = TMK_SUM_INSTRUCTIONS;
	else if (total->sums[TMK_SUM_PERIOD])
		sum = TMK_SUM_PERIOD;
	return tmk_cell_ratio(100, group->sums[sum], total->sums[sum]);
}

/* Cycles of code that could not be counted would make it too low. */
static struct tmk_cell get_ipc(const struct tmk_group *group,
			       const struct tmk_group *total)
{
	const u64 *sums = group->sums;

	return tmk_cell_ratio(
		1, sums[TMK_SUM_INSTRUCTIONS],
		sums[TMK_SUM_UNCOUNTED_CYCLES] ? 0 : sums[TMK_SUM_CYCLES]);
}

MEASURE(samples, tmk_cell_number(group->sums[TMK_SUM_SAMPLES]))
MEASURE(ambiguous, tmk_cell_number(group->sums[TMK_SUM_AMBIGUOUS]))
SUM(instructions, TMK_HAS_INSTRUCTIONS, TMK_SUM_INSTRUCTIONS)
SUM(cycles, TMK_HAS_CYCLES, TMK_SUM_CYCLES)
SUM(doubtful_cycles, TMK_HAS_CYCLES, TMK_SUM_DOUBTFUL_CYCLES)
MEASURE(mean_latency, tmk_cell_ratio(1, group->sums[TMK_SUM_LATENCY],
				     group->sums[TMK_SUM_TIMED]))
SUM(l1_misses, TMK_HAS_EVENTS, TMK_SUM_L1_MISSES)
SUM(llc_misses, TMK_HAS_EVENTS, TMK_SUM_LLC_MISSES)
SUM(tlb_misses, TMK_HAS_EVENTS, TMK_SUM_TLB_MISSES)
SUM(mispredictions, TMK_HAS_EVENTS, TMK_SUM_MISPREDICTIONS)
SUM(period, TMK_HAS_PERIOD, TMK_SUM_PERIOD)

const struct tmk_measure tmk_measures[] = {
	{ "percent", get_percent },
	{ "samples", get_samples },
	{ "ambiguous", get_ambiguous },
	{ "instructions", get_instructions },
	{ "cycles", get_cycles },
	{ "doubtful_cycles", get_doubtful_cycles },
	{ "ipc", get_ipc },
	{ "mean_latency", get_mean_latency },
	{ "l1_misses", get_l1_misses },
	{ "llc_misses", get_llc_misses },
	{ "tlb_misses", get_tlb_misses },
	{ "mispredictions", get_mispredictions },
	{ "period", get_period },
};

const size_t tmk_measure_count = ARRAY_SIZE(tmk_measures);
