// SPDX-License-Identifier: GPL-2.0-only
#include "format/measures.h"

enum tmk_sum tmk_weight_of(const struct tmk_total *total)
{
	if (total->source == TMK_SOURCE_SAMPLE ||
	    total->source == TMK_SOURCE_SPE)
		return TMK_SUM_PERIOD;
	if (total->sums[TMK_SUM_CYCLES])
		return TMK_SUM_CYCLES;
	return total->sums[TMK_SUM_INSTRUCTIONS] ? TMK_SUM_INSTRUCTIONS :
						   TMK_SUM_ROWS;
}

static struct tmk_cell get_percent(const struct tmk_group *group,
				   const struct tmk_total *total)
{
	enum tmk_sum sum = tmk_weight_of(total);

	return tmk_cell_ratio(100, group->sums[sum], total->sums[sum]);
}

/* Cycles of code that could not be counted would make it too low. */
static struct tmk_cell get_ipc(const struct tmk_group *group,
			       const struct tmk_total *total)
{
	const u64 *sums = group->sums;
	bool is_known = total->has & TMK_HAS_CYCLES &&
			!sums[TMK_SUM_UNCOUNTED_CYCLES];

	return tmk_cell_ratio(1, sums[TMK_SUM_INSTRUCTIONS],
			      is_known ? sums[TMK_SUM_CYCLES] : 0);
}

static struct tmk_cell get_mean_latency(const struct tmk_group *group,
					const struct tmk_total *total)
{
	bool is_known = total->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL);

	return tmk_cell_ratio(1, group->sums[TMK_SUM_LATENCY],
			      is_known ? group->sums[TMK_SUM_TIMED] : 0);
}

const struct tmk_measure tmk_measures[] = {
	{ "percent", .get = get_percent },
	{ "samples", NULL, 0, TMK_SUM_ROWS },
	{ "ambiguous", NULL, 0, TMK_SUM_AMBIGUOUS },
	{ "instructions", NULL, TMK_HAS_INSTRUCTIONS, TMK_SUM_INSTRUCTIONS },
	{ "cycles", NULL, TMK_HAS_CYCLES, TMK_SUM_CYCLES },
	{ "doubtful_cycles", NULL, TMK_HAS_CYCLES, TMK_SUM_DOUBTFUL_CYCLES },
	{ "ipc", .get = get_ipc },
	{ "mean_latency", .get = get_mean_latency },
	{ "l1_misses", NULL, TMK_HAS_EVENTS, TMK_SUM_L1_MISSES },
	{ "llc_misses", NULL, TMK_HAS_EVENTS, TMK_SUM_LLC_MISSES },
	{ "tlb_misses", NULL, TMK_HAS_EVENTS, TMK_SUM_TLB_MISSES },
	{ "mispredictions", NULL, TMK_HAS_EVENTS, TMK_SUM_MISPREDICTIONS },
	{ "period", NULL, TMK_HAS_PERIOD, TMK_SUM_PERIOD },
	{}
};
