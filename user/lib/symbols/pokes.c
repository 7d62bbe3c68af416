// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/pokes.h"

#define MAX_INSTRUCTION_SIZE 16
/* Of code with no symbols, no more than this is copied at once. */
#define MAX_COPY_SIZE BIT(16)

static int compare_addresses(const void *left, const void *right)
{
	const struct tmk_poke *a = left, *b = right;

	return tmk_compare(a->address, b->address);
}

void tmk_pokes_init(struct tmk_pokes *pokes, const GArray *by_time)
{
	const struct tmk_poke *poke;

	*pokes = (struct tmk_pokes){
		.by_address = g_array_copy((GArray *)by_time),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.versions = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref,
						  NULL),
	};
	g_array_sort(pokes->by_address, compare_addresses);
	tmk_array_for_each(poke, by_time)
		pokes->longest = MAX(pokes->longest,
				     MAX(poke->old_size, poke->new_size));
}

void tmk_pokes_deinit(struct tmk_pokes *pokes)
{
	g_clear_pointer(&pokes->by_address, g_array_unref);
	g_clear_pointer(&pokes->versions, g_hash_table_unref);
}

/* Those that may touch the bytes from @start to @end, in order of time. */
static GArray *find_near(const struct tmk_pokes *pokes, u64 start, u64 end)
{
	GArray *all = pokes->by_address, *near;
	size_t first = tmk_array_count_upto(all, struct tmk_poke, address,
					    tmk_minus(start, pokes->longest));
	size_t last = tmk_array_count_upto(all, struct tmk_poke, address, end);

	if (first >= last)
		return NULL;
	near = tmk_array_new(struct tmk_poke);
	g_array_append_vals(near, &g_array_index(all, struct tmk_poke, first),
			    last - first);
	tmk_array_sort(near);
	return near;
}

static void overwrite(u8 *copy, const struct tmk_code *code, u64 address,
		      const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (address + i - code->start < code->size)
			copy[address + i - code->start] = bytes[i];
}

/* Equal code keeps one address, which is what decoders cache it by. */
static const u8 *keep(struct tmk_pokes *pokes, u8 *copy, size_t size)
{
	g_autoptr(GBytes) version = g_bytes_new_take(copy, size);
	GBytes *kept;

	pthread_mutex_lock(&pokes->lock);
	kept = g_hash_table_lookup(pokes->versions, version);
	if (!kept) {
		kept = g_bytes_ref(version);
		g_hash_table_add(pokes->versions, kept);
	}
	pthread_mutex_unlock(&pokes->lock);
	return g_bytes_get_data(kept, NULL);
}

void tmk_pokes_apply(struct tmk_pokes *pokes, u64 address, u64 time,
		     struct tmk_code *code)
{
	g_autoptr(GArray) near = find_near(
		pokes, code->start, tmk_plus(code->end, MAX_INSTRUCTION_SIZE));
	u64 start = MAX(code->start, address & ~(MAX_COPY_SIZE - 1));
	const struct tmk_poke *all;
	bool is_known = true;
	size_t done;
	u8 *copy;

	if (!near)
		return;
	code->bytes += start - code->start;
	code->size -= start - code->start;
	code->start = start;
	code->end = MIN(code->end, tmk_plus(address | (MAX_COPY_SIZE - 1), 1));
	code->size = MIN(code->size, code->end - start + MAX_INSTRUCTION_SIZE);
	copy = g_memdup2(code->bytes, code->size);

	/* The copy may be of any time, so undo every change, and redo those up to @time. */
	all = (const struct tmk_poke *)near->data;
	for (size_t i = near->len; i--;)
		overwrite(copy, code, all[i].address, all[i].bytes,
			  all[i].old_size);
	done = tmk_array_count_upto(near, struct tmk_poke, time, time);
	for (size_t i = 0; i < done; i++)
		overwrite(copy, code, all[i].address,
			  all[i].bytes + all[i].old_size, all[i].new_size);

	if (done)
		code->from = MAX(code->from, all[done - 1].time);
	for (size_t i = done; i < near->len; i++) {
		bool is_unsure = all[i].unsure_from &&
				 all[i].unsure_from <= time &&
				 all[i].address < code->end &&
				 all[i].address + all[i].new_size > code->start;

		code->until = MIN(code->until, (all[i].unsure_from > time ?
							all[i].unsure_from :
							all[i].time) -
						       1);
		code->from =
			MAX(code->from, is_unsure ? all[i].unsure_from : 0);
		is_known &= !is_unsure;
	}
	code->bytes = keep(pokes, copy, code->size);
	/* It is not known whether the old or the new code ran. */
	if (!is_known)
		code->bytes = NULL;
}
