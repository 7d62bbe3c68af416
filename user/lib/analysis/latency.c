// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/latency.h"

struct bin {
	const struct tmk_group_key *group;
	u64 latency;
	u64 count;
};

struct tmk_set *tmk_latencies_create(void)
{
	return tmk_set_new(struct bin, count);
}

void tmk_latencies_add(struct tmk_set *latencies,
		       const struct tmk_group_key *group,
		       const struct tmk_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct tmk_event *e = rows[i].event;
		struct bin *bin;

		if (!tmk_event_is_load(e) ||
		    !(e->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)))
			continue;
		bin = tmk_set_get(
			latencies,
			&(struct bin){ group, e->op.latency[TMK_LATENCY_TOTAL],
				       0 });
		bin->count++;
	}
}

void tmk_latencies_merge(struct tmk_set *into, const struct tmk_set *from)
{
	const struct bin *bin;

	tmk_set_for_each(bin, from)
		((struct bin *)tmk_set_get(into, bin))->count += bin->count;
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return tmk_compare(a->group, b->group) ?:
		       tmk_compare(a->latency, b->latency);
}

/* The least latency that @percent of the loads do not exceed. */
static u16 percentile(const struct bin *bin, u64 loads, u64 percent)
{
	for (u64 seen = bin->count; 100 * seen < percent * loads;)
		seen += (++bin)->count;
	return bin->latency;
}

struct tmk_set *tmk_latencies_rank(const struct tmk_set *latencies)
{
	struct tmk_set *result = tmk_set_new(struct tmk_percentiles, loads);
	g_autoptr(GArray) bins = tmk_array_new(struct bin);
	const struct tmk_group_key *done = NULL;
	struct tmk_percentiles *each;
	const struct bin *bin;

	tmk_set_for_each(bin, latencies) {
		g_array_append_vals(bins, bin, 1);
		each = tmk_set_get(result, bin);
		each->loads += bin->count;
	}
	g_array_sort(bins, compare_bins);
	tmk_array_for_each(bin, bins) {
		if (bin->group == done)
			continue;
		done = bin->group;
		each = tmk_set_get(result, bin);
		each->median = percentile(bin, each->loads, 50);
		each->p99 = percentile(bin, each->loads, 99);
	}
	return result;
}
