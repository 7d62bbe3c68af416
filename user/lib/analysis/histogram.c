// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/histogram.h"

/* Each power of two has 32 bins. */
#define BIN_BITS 5
#define FIRST_ROOM 4

static u32 bin_of(u64 value)
{
	u32 shift = g_bit_storage(value | BIT(BIN_BITS)) - 1 - BIN_BITS;

	return (shift << BIN_BITS) + (value >> shift);
}

static u64 middle_of(u32 bin)
{
	u32 shift = tmk_minus(bin >> BIN_BITS, 1);

	return ((u64)(bin - (shift << BIN_BITS)) << shift) + BIT(shift) / 2;
}

/* Only the range that has values takes memory. */
static void cover(struct tmk_histogram *h, u32 bin)
{
	u32 first = h->bins ? MIN(bin, h->first_bin) : bin;
	u32 end = MAX(bin + 1, (u32)h->first_bin + h->bin_count);
	u32 *bins = g_new0(u32, end - first);

	if (h->bins)
		memcpy(bins + (h->first_bin - first), h->bins,
		       h->bin_count * sizeof(*bins));
	g_free(h->bins);
	h->bins = bins;
	h->first_bin = first;
	h->bin_count = end - first;
}

static void count_recent(struct tmk_histogram *h)
{
	for (; h->recent_count; h->recent_count--) {
		u32 bin = bin_of(h->recent[h->recent_count - 1]);

		if (!h->bins || bin - h->first_bin >= h->bin_count)
			cover(h, bin);
		h->bins[bin - h->first_bin]++;
	}
}

void tmk_histogram_make_room(struct tmk_histogram *h)
{
	if (h->recent_room == TMK_EXACT_VALUES) {
		count_recent(h);
		return;
	}
	h->recent_room = MAX(2 * h->recent_room, FIRST_ROOM);
	h->recent = g_renew(u64, h->recent, h->recent_room);
}

void tmk_histogram_deinit(struct tmk_histogram *h)
{
	g_free(h->recent);
	g_free(h->bins);
}

static u64 percentile_of_bins(struct tmk_histogram *h, u64 percent)
{
	u64 total = 0, seen = 0;
	u32 i;

	count_recent(h);
	for (i = 0; i < h->bin_count; i++)
		total += h->bins[i];
	for (i = 0; 100 * (seen += h->bins[i]) < percent * total;)
		i++;
	return middle_of(h->first_bin + i);
}

u64 tmk_histogram_percentile(struct tmk_histogram *h, u64 percent)
{
	if (h->bins)
		return percentile_of_bins(h, percent);
	if (!h->recent_count)
		return 0;
	qsort(h->recent, h->recent_count, sizeof(u64), tmk_compare_u64);
	return h->recent[(percent * h->recent_count - 1) / 100];
}
