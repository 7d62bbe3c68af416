// SPDX-License-Identifier: GPL-2.0-only
#include "tables/measures.h"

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

/* Over the samples that have it: only a load or store has a translation latency. */
static struct tmk_cell mean_of(const struct tmk_group *group,
			       const struct tmk_total *total,
			       enum tmk_latency latency)
{
	bool is_known = total->has & TMK_HAS_LATENCY(latency);

	return tmk_cell_ratio(1, group->sums[TMK_SUM_LATENCY + latency],
			      is_known ? group->sums[TMK_SUM_TIMED + latency] :
					 0);
}

static struct tmk_cell get_mean_latency(const struct tmk_group *group,
					const struct tmk_total *total)
{
	return mean_of(group, total, TMK_LATENCY_TOTAL);
}

static struct tmk_cell get_mean_issue(const struct tmk_group *group,
				      const struct tmk_total *total)
{
	return mean_of(group, total, TMK_LATENCY_ISSUE);
}

static struct tmk_cell get_mean_translation(const struct tmk_group *group,
					    const struct tmk_total *total)
{
	return mean_of(group, total, TMK_LATENCY_TRANSLATION);
}

const struct tmk_measure tmk_measures[] = {
	{ "percent", .get = get_percent },
	{ "samples", .sum = TMK_SUM_ROWS },
	{ "ambiguous", .sum = TMK_SUM_AMBIGUOUS },
	{ "instructions", .flag = TMK_HAS_INSTRUCTIONS,
	  .sum = TMK_SUM_INSTRUCTIONS },
	{ "cycles", .flag = TMK_HAS_CYCLES, .sum = TMK_SUM_CYCLES },
	{ "doubtful_cycles", .flag = TMK_HAS_CYCLES,
	  .sum = TMK_SUM_DOUBTFUL_CYCLES },
	{ "ipc", .get = get_ipc },
	{ "mean_latency", .get = get_mean_latency },
	{ "mean_issue_latency", .get = get_mean_issue, .is_last = true },
	{ "mean_translation_latency", .get = get_mean_translation,
	  .is_last = true },
	{ "l1_misses", .flag = TMK_HAS_EVENTS, .sum = TMK_SUM_L1_MISSES },
	{ "llc_misses", .flag = TMK_HAS_EVENTS, .sum = TMK_SUM_LLC_MISSES },
	{ "tlb_misses", .flag = TMK_HAS_EVENTS, .sum = TMK_SUM_TLB_MISSES },
	{ "mispredictions", .flag = TMK_HAS_EVENTS,
	  .sum = TMK_SUM_MISPREDICTIONS },
	{ "period", .flag = TMK_HAS_PERIOD, .sum = TMK_SUM_PERIOD },
	{}
};

void tmk_measure_add(struct tmk_table_row *row, const char *name,
		     const struct tmk_measure *measure,
		     const struct tmk_group *group,
		     const struct tmk_total *total)
{
	if (measure->get)
		tmk_table_add(row, name, TMK_RATIO, measure->get(group, total));
	else
		tmk_table_add(row, name, TMK_NUMBER,
			      tmk_cell_if(!measure->flag ||
						  total->has & measure->flag,
					  group->sums[measure->sum]));
}
