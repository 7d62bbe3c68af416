// SPDX-License-Identifier: GPL-2.0-only
#include "sched/merge.h"

struct source {
	struct tmk_state_reader reader;
	size_t at;
};

struct entry {
	u64 time;
	size_t cpu;
};

/* A tournament: each entry holds the earlier of the two below it. */
struct tree {
	struct entry *entries;
	size_t leaves;
};

static void replay(struct tree *tree, struct entry best)
{
	for (size_t at = tree->leaves + best.cpu; at; at /= 2) {
		struct entry other = tree->entries[at ^ 1];

		tree->entries[at] = best;
		best.cpu = other.time < best.time ? other.cpu : best.cpu;
		best.time = MIN(other.time, best.time);
	}
}

static u64 next_time(struct source *source)
{
	if (source->at == source->reader.count) {
		source->at = 0;
		if (!tmk_states_read(&source->reader))
			return TMK_TIME_MAX;
	}
	return source->reader.steps[source->at].time;
}

void tmk_merge_steps(const struct tmk_timeline *timeline, tmk_step_fn fn,
		     void *data, const bool *stops)
{
	size_t cpus = tmk_timeline_cpu_limit(timeline);
	g_autofree struct source *sources = g_new0(struct source, cpus);
	size_t leaves = BIT(g_bit_storage(cpus));
	g_autofree struct entry *entries = g_new(struct entry, 2 * leaves);
	struct tree tree = { entries, leaves };

	memset(entries, 0xff, 2 * leaves * sizeof(*entries));
	for (size_t i = 0; i < cpus; i++) {
		tmk_states_open(&sources[i].reader, timeline, (int)i, NULL);
		replay(&tree, (struct entry){ next_time(&sources[i]), i });
	}
	while (entries[1].time != TMK_TIME_MAX && !*stops) {
		struct entry first = entries[1];
		struct source *source = &sources[first.cpu];
		u64 time;

		/* The same CPU stays the earliest while its steps have the same time. */
		do {
			fn(data, &source->reader.steps[source->at++]);
			time = next_time(source);
		} while (time == first.time);
		replay(&tree, (struct entry){ time, first.cpu });
	}
	for (size_t i = 0; i < cpus; i++)
		tmk_states_close(&sources[i].reader);
}
