// SPDX-License-Identifier: GPL-2.0-only
#include "model/map_losses.h"

/* Periods come in order of their start, and are joined where they overlap. */
static void add_period(GArray *periods, struct tmk_period period)
{
	struct tmk_period *last = tmk_array_last(periods, struct tmk_period);

	if (last && period.from <= last->until)
		last->until = MAX(last->until, period.until);
	else
		g_array_append_val(periods, period);
}

GHashTable *tmk_map_losses_create(const GArray *lost_maps)
{
	GHashTable *losses = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) sorted = g_array_copy((GArray *)lost_maps);
	const struct tmk_lost_maps *lost;

	tmk_array_sort(sorted);
	tmk_array_for_each(lost, sorted) {
		void *key = GUINT_TO_POINTER(lost->pid);

		if (!g_hash_table_contains(losses, key))
			g_hash_table_insert(losses, key,
					    tmk_array_new(struct tmk_period));
		add_period(g_hash_table_lookup(losses, key), lost->period);
	}
	return losses;
}

static u64 next_of(GHashTable *losses, u32 pid, u64 time)
{
	const GArray *all = g_hash_table_lookup(losses, GUINT_TO_POINTER(pid));
	size_t over;

	if (!all)
		return TMK_TIME_MAX;
	over = tmk_array_count_upto(all, struct tmk_period, until, time);
	return over < all->len ?
		       g_array_index(all, struct tmk_period, over).from :
		       TMK_TIME_MAX;
}

u64 tmk_map_losses_next(GHashTable *losses, u32 pid, u64 time)
{
	u64 own = next_of(losses, pid, time);
	u64 anyones = next_of(losses, TMK_NO_ID, time);

	return MIN(own, anyones);
}

static u64 last_of(GHashTable *losses, u32 pid, u64 time)
{
	const GArray *all = g_hash_table_lookup(losses, GUINT_TO_POINTER(pid));
	size_t begun =
		all ? tmk_array_count_upto(all, struct tmk_period, from, time) :
		      0;

	return begun ? g_array_index(all, struct tmk_period, begun - 1).until :
		       0;
}

u64 tmk_map_losses_last(GHashTable *losses, u32 pid, u64 time)
{
	u64 own = last_of(losses, pid, time);
	u64 anyones = last_of(losses, TMK_NO_ID, time);

	return MAX(own, anyones);
}
