// SPDX-License-Identifier: GPL-2.0-only
#include "validate/samples.h"

struct walk {
	const struct tmk_witness *next;
	const struct tmk_witness *end;
	u64 error;
	struct tmk_agreement agreement;
};

static int compare_witnesses(const void *left, const void *right)
{
	const struct tmk_witness *a = left, *b = right;

	return tmk_compare(a->cpu, b->cpu) ?: tmk_compare(a->time, b->time);
}

/* A sample within the markers' stated error of a switch proves nothing. */
static void compare_run(void *data, const struct tmk_run *run)
{
	struct walk *walk = data;

	for (; walk->next < walk->end && walk->next->cpu == run->cpu &&
	       walk->next->time < run->end;
	     walk->next++) {
		if (!run->task ||
		    walk->next->time < tmk_plus(run->begin, walk->error) ||
		    walk->next->time > tmk_minus(run->end, walk->error))
			continue;
		walk->agreement.compared++;
		walk->agreement.contradicted += run->task->ids.tid !=
						walk->next->tid;
	}
}

struct tmk_agreement tmk_compare_samples(const struct tmk_query *query,
					 GArray *witnesses)
{
	struct walk walk = { .error = query->sideband->hook.stamp_error };

	if (!witnesses->len)
		return walk.agreement;
	g_array_sort(witnesses, compare_witnesses);
	walk.next = (void *)witnesses->data;
	walk.end = walk.next + witnesses->len;
	while (walk.next < walk.end) {
		int cpu = walk.next->cpu;

		tmk_query_runs(query, cpu, compare_run, &walk);
		while (walk.next < walk.end && walk.next->cpu == cpu)
			walk.next++;
	}
	return walk.agreement;
}
