// SPDX-License-Identifier: GPL-2.0-only
/*
 * A segment tree. The ends of all mappings cut the addresses into pieces, which
 * are its leaves. Each mapping is listed at the few nodes that together cover
 * its pieces, so those that hold an address are on the way from leaf to root.
 */
#include "model/map_index.h"

struct tmk_map_index {
	GArray *cuts; /* sorted addresses; piece i lies just below cuts[i] */
	GArray *entries; /* sorted: node << 32 | the number of a mapping, from 1 */
};

static size_t count_upto(const GArray *numbers, u64 value)
{
	return tmk_count_upto(numbers->data, numbers->len, sizeof(u64), 0,
			      value);
}

static size_t leaf_of(const struct tmk_map_index *index, u64 address)
{
	return index->cuts->len + 1 + count_upto(index->cuts, address);
}

static void add_entry(struct tmk_map_index *index, u64 node, u32 number)
{
	g_array_append_vals(index->entries, &(u64){ node << 32 | number }, 1);
}

struct tmk_map_index *tmk_map_index_create(const struct tmk_mapping **maps,
					   size_t count)
{
	struct tmk_map_index *index = g_new(struct tmk_map_index, 1);

	index->cuts = tmk_array_new(u64);
	index->entries = tmk_array_new(u64);
	for (size_t i = 0; i < count; i++) {
		u64 ends[] = { maps[i]->start,
			       tmk_plus(maps[i]->start, maps[i]->size) };

		g_array_append_vals(index->cuts, ends, ARRAY_SIZE(ends));
	}
	g_array_sort(index->cuts, tmk_compare_u64);

	for (size_t i = 0; i < count; i++) {
		size_t low = leaf_of(index, maps[i]->start);
		size_t high =
			leaf_of(index, tmk_plus(maps[i]->start, maps[i]->size));

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				add_entry(index, low++, i + 1);
			if (high % 2)
				add_entry(index, --high, i + 1);
		}
	}
	g_array_sort(index->entries, tmk_compare_u64);
	return index;
}

void tmk_map_index_destroy(struct tmk_map_index *index)
{
	g_array_unref(index->cuts);
	g_array_unref(index->entries);
	g_free(index);
}

size_t tmk_map_index_find(const struct tmk_map_index *index, size_t count,
			  u64 address, struct tmk_code *code)
{
	const u64 *cuts = (u64 *)index->cuts->data;
	const u64 *entries = (u64 *)index->entries->data;
	size_t piece = count_upto(index->cuts, address);
	u32 latest = 0;

	if (piece)
		code->start = MAX(code->start, cuts[piece - 1]);
	if (piece < index->cuts->len)
		code->end = MIN(code->end, cuts[piece]);
	for (u64 node = leaf_of(index, address); node; node /= 2) {
		size_t upto = count_upto(index->entries, node << 32 | count);

		if (upto && entries[upto - 1] >> 32 == node)
			latest = MAX(latest, (u32)entries[upto - 1]);
	}
	return latest;
}
