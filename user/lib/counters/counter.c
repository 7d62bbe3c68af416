// SPDX-License-Identifier: GPL-2.0-only
#include "counters/counter.h"

/* Parts of names, so that a PMU and modifiers have to match as well. */
static const struct {
	const char *dividend;
	const char *divisor;
} ratios[] = {
	{ "instructions", "cycles" },
	{ "instructions", "cpu-cycles" },
	{ "stalled-cycles-frontend", "cycles" },
	{ "stalled-cycles-backend", "cycles" },
	{ "cache-misses", "cache-references" },
	{ "branch-misses", "branches" },
	{ "branch-misses", "branch-instructions" },
	{ "load-misses", "loads" },
	{ "store-misses", "stores" },
};

void tmk_counter_set_init(struct tmk_counter_set *set)
{
	set->all = tmk_ptr_array_new(g_free);
	set->by_event = g_hash_table_new(NULL, NULL);
	set->by_name = g_hash_table_new(g_str_hash, g_str_equal);
}

void tmk_counter_set_deinit(struct tmk_counter_set *set)
{
	g_hash_table_unref(set->by_name);
	g_hash_table_unref(set->by_event);
	g_ptr_array_unref(set->all);
}

static bool count_alike(const struct perf_event_attr *a,
			const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config &&
	       a->config1 == b->config1 && a->config2 == b->config2 &&
	       a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_hv == b->exclude_hv &&
	       a->exclude_idle == b->exclude_idle &&
	       a->exclude_host == b->exclude_host &&
	       a->exclude_guest == b->exclude_guest;
}

struct tmk_counter *tmk_counter_get(struct tmk_counter_set *set,
				    const struct tmk_perf_event *event,
				    struct tmk_counter *const *group,
				    size_t place)
{
	struct tmk_counter *counter = g_hash_table_lookup(set->by_event, event);

	if (counter)
		return counter;
	counter = g_new(struct tmk_counter, 1);
	*counter = (struct tmk_counter){
		.attr = &event->attr,
		.name = event->name,
		.index = set->all->len,
		.place = place,
		.leader = place ? group[0] : counter,
	};
	for (size_t i = 0; i < place && !counter->twin; i++)
		if (count_alike(group[i]->attr, counter->attr))
			counter->twin = group[i];
	g_ptr_array_add(set->all, counter);
	g_hash_table_insert(set->by_event, (void *)event, counter);
	g_hash_table_insert(set->by_name, (void *)counter->name, counter);
	return counter;
}

const struct tmk_counter *tmk_counter_divisor(const struct tmk_counter_set *set,
					      const struct tmk_counter *counter)
{
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		g_autoptr(GString) name = g_string_new(counter->name);
		const struct tmk_counter *divisor;

		if (!g_string_replace(name, ratios[i].dividend,
				      ratios[i].divisor, 1))
			continue;
		divisor = g_hash_table_lookup(set->by_name, name->str);
		if (divisor && divisor->leader == counter->leader)
			return divisor;
	}
	return NULL;
}

const struct tmk_counter *
tmk_counter_first_of_name(const struct tmk_counter_set *set,
			  const struct tmk_counter *counter)
{
	size_t length = strcspn(counter->name, "#");
	const struct tmk_counter *first = counter;
	u8 cpus[sizeof(counter->cpus)] = {};

	for (unsigned int i = 0; i < set->all->len; i++) {
		const struct tmk_counter *other = set->all->pdata[i];

		if (strcspn(other->name, "#") != length ||
		    strncmp(other->name, counter->name, length) != 0)
			continue;
		for (size_t at = 0; at < sizeof(cpus); at++) {
			if (cpus[at] & other->cpus[at])
				return counter;
			cpus[at] |= other->cpus[at];
		}
		first = other->name[length] ? first : other;
	}
	return first;
}

static bool counts_switches(const struct tmk_counter *counter)
{
	return counter->attr->type == PERF_TYPE_SOFTWARE &&
	       counter->attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

void tmk_counter_explain_split(const struct tmk_counter_set *set,
			       struct tmk_notes *notes)
{
	bool any = false;

	for (unsigned int i = 0; i < set->all->len; i++)
		any |= counts_switches(set->all->pdata[i]);
	for (unsigned int i = 0; any && i < set->all->len; i++) {
		const struct tmk_counter *counter = set->all->pdata[i];

		if (counter->leader == counter && !counts_switches(counter))
			tmk_note(
				notes,
				"the group of %s is not read at switches: perf has split it off, as it does for each core PMU of a hybrid machine; tidemark record --count makes one group for each PMU, each led by context-switches",
				counter->name);
	}
}

static void disagree(struct tmk_disagreement *sum, u64 count, u64 twin,
		     enum tmk_cause cause)
{
	if (cause == TMK_CAUSE_THROTTLED) {
		sum->throttled += count - twin;
	} else if (cause == TMK_CAUSE_LOST || cause == TMK_CAUSE_RESET) {
		sum->unclear += count - twin;
	} else {
		sum->skew += count - twin;
		sum->largest_skew = MAX(sum->largest_skew,
					MAX(count, twin) - MIN(count, twin));
	}
}

void tmk_counter_compare_twins(struct tmk_counter *const *group,
			       const u64 *counts, size_t size,
			       enum tmk_cause cause)
{
	for (size_t i = 0; i < size; i++) {
		const struct tmk_counter *twin = group[i]->twin;

		if (twin && twin->place < size && group[twin->place] == twin)
			disagree(&group[i]->disagreement, counts[i],
				 counts[twin->place], cause);
	}
}

void tmk_counter_explain_twins(const struct tmk_counter_set *set,
			       struct tmk_notes *notes)
{
	for (unsigned int i = 0; i < set->all->len; i++) {
		const struct tmk_counter *counter = set->all->pdata[i];
		const struct tmk_disagreement *by = &counter->disagreement;

		if (!counter->twin)
			continue;
		tmk_note(notes,
			 "%s counts the same as %s and differs by %" PRId64
			 ": %" PRId64 " from throttling, %" PRId64
			 " across lost records or resets, %" PRId64
			 " from read skew (at most %" PRIu64
			 " in one difference)",
			 counter->name, counter->twin->name,
			 (s64)(by->throttled + by->unclear + by->skew),
			 (s64)by->throttled, (s64)by->unclear, (s64)by->skew,
			 by->largest_skew);
	}
}
