// SPDX-License-Identifier: GPL-2.0-only
/* Who had the CPU while a thread waited for it. */
#include "analysis/stretches.h"
#include "tables/story.h"

struct walk {
	struct tmk_entry **next; /* the first wait that has not begun */
	struct tmk_entry **end;
	GPtrArray *open;
	struct tmk_set *index;
};

struct indexed_share {
	const GArray *shares;
	const void *key;
	u64 number; /* in @shares, from 1 */
};

struct tmk_set *tmk_share_index_create(void)
{
	return tmk_set_new(struct indexed_share, number);
}

void tmk_share_add(struct tmk_set *index, GArray **shares, const void *key,
		   u64 weight)
{
	struct indexed_share *known;

	*shares = *shares ?: tmk_array_new(struct tmk_share);
	known = tmk_set_get(index, &(struct indexed_share){ *shares, key, 0 });
	if (!known->number) {
		g_array_append_vals(*shares, &(struct tmk_share){ .name = key },
				    1);
		known->number = (*shares)->len;
	}
	g_array_index(*shares, struct tmk_share, known->number - 1).weight +=
		weight;
}

static void add_overlap(struct tmk_set *index, struct tmk_entry *entry,
			const struct tmk_run *run)
{
	u64 ns = tmk_minus(MIN(run->end, entry->stretch.end),
			   MAX(run->begin, entry->stretch.begin));

	if (!ns || run->task == entry->stretch.task)
		return;
	if (!entry->holders)
		entry->first_holder = run->task;
	tmk_share_add(index, &entry->holders, run->task, ns);
}

static void add_run(void *data, const struct tmk_run *run)
{
	struct walk *walk = data;

	while (walk->next < walk->end &&
	       (*walk->next)->stretch.begin < run->end)
		g_ptr_array_add(walk->open, *walk->next++);
	for (unsigned int i = walk->open->len; i--;) {
		struct tmk_entry *entry = walk->open->pdata[i];

		add_overlap(walk->index, entry, run);
		if (entry->stretch.end <= run->end)
			g_ptr_array_remove_index_fast(walk->open, i);
	}
}

static int compare_waits(const void *left, const void *right)
{
	const struct tmk_stretch *a = &(*(struct tmk_entry **)left)->stretch;
	const struct tmk_stretch *b = &(*(struct tmk_entry **)right)->stretch;

	return tmk_compare(a->queue_cpu, b->queue_cpu) ?:
		       tmk_compare(a->begin, b->begin);
}

/* The sort is stable, so of two equal shares the earlier stays first. */
static int compare_weights(const void *left, const void *right)
{
	const struct tmk_share *a = left, *b = right;

	return tmk_compare(b->weight, a->weight);
}

/* Between two traced tasks, perf's records do not tell who ran. */
static void finish_wait(struct tmk_set *index, struct tmk_entry *entry,
			bool follows_tasks)
{
	u64 rest = entry->stretch.end - entry->stretch.begin;
	const struct tmk_share *share;

	if (!entry->holders)
		return;
	tmk_array_for_each(share, entry->holders)
		rest -= share->weight;
	if (follows_tasks && rest) {
		tmk_share_add(index, &entry->holders, NULL, rest);
		entry->first_holder = NULL;
	}
	g_array_sort(entry->holders, compare_weights);
}

void tmk_story_find_holders(const struct tmk_query *query,
			    const GPtrArray *entries)
{
	g_autoptr(GPtrArray) waits = g_ptr_array_new();
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	struct tmk_set *index = tmk_share_index_create();
	struct tmk_entry **all;
	struct tmk_error err;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct tmk_entry *entry = entries->pdata[i];

		if (entry->stretch.queue_cpu != TMK_NO_CPU &&
		    tmk_waits_for_cpu(&entry->stretch) && !entry->throttle &&
		    !entry->may_be_throttled)
			g_ptr_array_add(waits, entries->pdata[i]);
	}
	g_ptr_array_sort(waits, compare_waits);
	all = (struct tmk_entry **)waits->pdata;
	for (unsigned int first = 0, end;
	     first < waits->len && !tmk_query_check(query, &err); first = end) {
		int cpu = all[first]->stretch.queue_cpu;

		for (end = first;
		     end < waits->len && all[end]->stretch.queue_cpu == cpu;)
			end++;
		g_ptr_array_set_size(open, 0);
		tmk_query_runs(query, cpu, add_run,
			       &(struct walk){ all + first, all + end, open,
					       index });
	}
	for (unsigned int i = 0; i < waits->len; i++)
		finish_wait(index, all[i], !query->reach.has_all_tasks);
	tmk_set_destroy(index);
}

const struct tmk_task *tmk_entry_other(const struct tmk_entry *entry)
{
	return entry->holders ?
		       g_array_index(entry->holders, struct tmk_share, 0).task :
		       entry->stretch.waker;
}
