// SPDX-License-Identifier: GPL-2.0-only
#include "model/waits.h"

/* A wait and its switch are stamped apart, and perhaps on different clocks. */
#define STAMP_SLACK_NS 20000

static unsigned int hash_ips(const void *key)
{
	const struct tmk_ips *ips = key;

	return tmk_hash_words(ips->ip, ips->count * sizeof(u64));
}

static gboolean equal_ips(const void *left, const void *right)
{
	const struct tmk_ips *a = left, *b = right;

	return a->count == b->count && a->is_cut == b->is_cut &&
	       !memcmp(a->ip, b->ip, a->count * sizeof(u64));
}

static GHashTable *create_lists(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL,
				     (GDestroyNotify)g_array_unref);
}

void tmk_waits_init(struct tmk_waits *waits)
{
	*waits = (struct tmk_waits){
		.by_task = create_lists(),
		.throttles = create_lists(),
		.samples = tmk_array_new(struct tmk_stack_sample),
		.steals = tmk_array_new(struct tmk_steal),
		.stacks = g_hash_table_new_full(hash_ips, equal_ips, g_free,
						NULL),
	};
}

void tmk_waits_deinit(struct tmk_waits *waits)
{
	g_hash_table_unref(waits->by_task);
	g_hash_table_unref(waits->throttles);
	g_array_unref(waits->samples);
	g_array_unref(waits->steals);
	g_hash_table_unref(waits->stacks);
}

const struct tmk_ips *tmk_waits_stack(struct tmk_waits *waits, const u64 *ips,
				      u32 count, bool is_cut)
{
	g_autofree struct tmk_ips *key =
		g_malloc(sizeof(*key) + count * sizeof(u64));
	const struct tmk_ips *known;

	key->count = count;
	key->is_cut = is_cut;
	if (count)
		memcpy(key->ip, ips, count * sizeof(u64));
	known = g_hash_table_lookup(waits->stacks, key);
	if (known)
		return known;
	g_hash_table_add(waits->stacks, key);
	return g_steal_pointer(&key);
}

static void append(GHashTable *lists, const struct tmk_task *task,
		   const void *item, size_t size)
{
	GArray *list = g_hash_table_lookup(lists, task);

	if (!list) {
		list = g_array_new(FALSE, FALSE, size);
		g_hash_table_insert(lists, (void *)task, list);
	}
	g_array_append_vals(list, item, 1);
}

void tmk_waits_add(struct tmk_waits *waits, const struct tmk_wait *wait)
{
	append(waits->by_task, wait->task, wait, sizeof(*wait));
}

void tmk_waits_add_throttle(struct tmk_waits *waits,
			    const struct tmk_throttle *throttle)
{
	append(waits->throttles, throttle->task, throttle, sizeof(*throttle));
}

static void sort_list(void *task, void *list, void *unused)
{
	tmk_array_sort(list);
}

void tmk_waits_sort(struct tmk_waits *waits)
{
	g_hash_table_foreach(waits->by_task, sort_list, NULL);
	g_hash_table_foreach(waits->throttles, sort_list, NULL);
	tmk_array_sort(waits->samples);
	tmk_array_sort(waits->steals);
}

/* The last item in the list of @task that begins by @time. */
static const void *find_last(GHashTable *lists, const struct tmk_task *task,
			     size_t size, u64 time)
{
	const GArray *list = g_hash_table_lookup(lists, task);
	size_t count =
		list ? tmk_count_upto(list->data, list->len, size, 0, time) : 0;

	return count ? list->data + (count - 1) * size : NULL;
}

const struct tmk_wait *tmk_waits_find(const struct tmk_waits *waits,
				      const struct tmk_task *task,
				      struct tmk_period off)
{
	u64 middle = off.from + (off.until - off.from) / 2;
	const struct tmk_wait *wait =
		find_last(waits->by_task, task, sizeof(*wait), middle);

	/* One with no end holds only the stretch that begins with it. */
	if (wait && !wait->period.until)
		return off.from <= wait->period.from + STAMP_SLACK_NS ? wait :
									NULL;
	return wait && middle <= wait->period.until ? wait : NULL;
}

const struct tmk_throttle *tmk_throttle_before(const struct tmk_waits *waits,
					       const struct tmk_task *task,
					       u64 time)
{
	return find_last(waits->throttles, task, sizeof(struct tmk_throttle),
			 tmk_minus(time, 1));
}
