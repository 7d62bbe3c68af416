// SPDX-License-Identifier: GPL-2.0-only
#include "tools/anchors.h"

static int by_position(const void *left, const void *right)
{
	const struct anchor *a = left, *b = right;

	return (a->position > b->position) - (a->position < b->position);
}

/*
 * Time that is missing between two reads passed in the last wait between them,
 * so what follows that wait is counted back from the second read.
 */
static GArray *resolve_waits(const GArray *anchors)
{
	GArray *out = g_array_new(false, false, sizeof(struct anchor));
	const struct anchor *all = (const void *)anchors->data;
	struct anchor last = {}, resumed = {};

	for (const struct anchor *a = all; a < all + anchors->len; a++) {
		if (a->time == ANCHOR_WAIT) {
			resumed.position = a->position + 1;
			continue;
		}
		if (a->time < last.time)
			errx(1, "the counter ran backwards in the log");

		/* So is all that comes before the first read. */
		if (!out->len)
			resumed.position = 0;
		resumed.time = a->time - (a->position - resumed.position);
		if (resumed.position >= last.position &&
		    resumed.time > last.time)
			g_array_append_val(out, resumed);
		last = *a;
		g_array_append_val(out, last);
	}
	if (!out->len)
		errx(1, "the guest never read the counter in the log");
	return out;
}

static void apply(const GArray *anchors, struct trace_cpu *cpu)
{
	const struct anchor *at = (const void *)anchors->data;
	const struct anchor *last = at + anchors->len - 1;

	for (size_t i = 0; i < cpu->count; i++) {
		uint64_t position = cpu->insns[i].time, time;

		while (at < last && at[1].position <= position)
			at++;
		time = at->time + (position - at->position);
		cpu->insns[i].time = at < last ? MIN(time, at[1].time) : time;
	}
}

void anchors_apply(GArray *anchors, struct trace *trace)
{
	g_autoptr(GArray) resolved = NULL;

	g_array_sort(anchors, by_position);
	resolved = resolve_waits(anchors);
	for (unsigned int i = 0; i < trace->nr_cpus; i++)
		apply(resolved, &trace->cpus[i]);
}
