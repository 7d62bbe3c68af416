// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/groups.h"

#define RECENT_BITS 12

struct tmk_tally {
	u32 by;
	GHashTable *by_key;
	GPtrArray *groups;
	struct tmk_group *recent[1 << RECENT_BITS];
};

static unsigned int hash_key(const void *data)
{
	const struct tmk_group_key *key = data;
	u64 ids = (u64)key->pid << 32 | key->tid;

	return tmk_hash(ids + ((u64)key->cpu << 20) + key->lifetime +
				(uintptr_t)key->location.symbol +
				(uintptr_t)key->location.dso +
				(uintptr_t)key->cgroup + (uintptr_t)key->event,
			32);
}

static gboolean equal_keys(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct tmk_group_key));
}

struct tmk_tally *tmk_tally_create(u32 by)
{
	struct tmk_tally *tally = g_new0(struct tmk_tally, 1);

	tally->by = by;
	tally->by_key = g_hash_table_new(hash_key, equal_keys);
	tally->groups = tmk_ptr_array_new(g_free);
	return tally;
}

void tmk_tally_destroy(struct tmk_tally *tally)
{
	g_hash_table_unref(tally->by_key);
	g_ptr_array_unref(tally->groups);
	g_free(tally);
}

static struct tmk_group_key key_of(u32 by, const struct tmk_row *row)
{
	const struct tmk_identity *identity = row->who.owner.identity;
	struct tmk_group_key key = { .event = tmk_event_name(row->event) };

	if (by & (TMK_KEY_THREAD | TMK_KEY_PROCESS)) {
		key.pid = row->who.owner.pid;
		key.lifetime = identity ? identity->process_lifetime : 0;
	}
	if (by & TMK_KEY_THREAD) {
		key.tid = row->who.owner.tid;
		key.lifetime = identity ? identity->lifetime : 0;
	}
	if (row->event->has & TMK_IS_UNTRACED)
		key.lifetime = TMK_UNTRACED_LIFETIME;
	if (by & TMK_KEY_CPU)
		key.cpu = row->event->cpu;
	if (by & TMK_KEY_SYMBOL)
		key.location.symbol = row->location.symbol;
	if (by & TMK_KEY_LOCATION)
		key.location.dso = row->location.dso;
	if (by & TMK_KEY_CGROUP)
		key.cgroup = tmk_row_cgroup(row);
	return key;
}

static struct tmk_group *find_group(struct tmk_tally *tally,
				    const struct tmk_group_key *key)
{
	struct tmk_group **recent =
		&tally->recent[hash_key(key) >> (32 - RECENT_BITS)];
	struct tmk_group *group = *recent;

	if (group && equal_keys(group, key))
		return group;
	group = g_hash_table_lookup(tally->by_key, key);
	if (!group) {
		group = g_new0(struct tmk_group, 1);
		group->key = *key;
		g_hash_table_add(tally->by_key, group);
		g_ptr_array_add(tally->groups, group);
	}
	*recent = group;
	return group;
}

/* A total order, so that the name does not depend on the number of threads. */
static void offer_name(struct tmk_group *group, struct tmk_owner owner)
{
	const struct tmk_identity *old = group->owner.identity;
	const struct tmk_identity *new = owner.identity;

	if (!new || new == old)
		return;
	if (!old ||
	    (tmk_compare(owner.tid == owner.pid,
			 group->owner.tid == group->owner.pid) ?:
	     tmk_compare(new->since, old->since) ?:
	     tmk_compare(old->lifetime, new->lifetime) ?:
							 tmk_compare(new, old)) > 0)
		group->owner = owner;
}

static void add_samples(struct tmk_group *group, const struct tmk_row *row,
			const struct tmk_row *end)
{
	u64 timed = 0, latency = 0, l1 = 0, llc = 0, tlb = 0, mispredicted = 0;
	u64 *sums = group->sums;

	/* Each flag adds its own value, which is divided out at the end. */
	for (; row < end; row++) {
		u64 events = row->event->has & TMK_HAS_EVENTS ?
				     row->event->op.events :
				     0;

		if (row->event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) {
			timed++;
			latency += row->event->op.latency[TMK_LATENCY_TOTAL];
		}
		l1 += events & TMK_EVENT_L1_REFILL;
		llc += events & TMK_EVENT_LLC_MISS;
		tlb += events & TMK_EVENT_TLB_WALK;
		mispredicted += events & TMK_EVENT_MISPREDICTED;
	}
	sums[TMK_SUM_TIMED] += timed;
	sums[TMK_SUM_LATENCY] += latency;
	sums[TMK_SUM_L1_MISSES] += l1 / TMK_EVENT_L1_REFILL;
	sums[TMK_SUM_LLC_MISSES] += llc / TMK_EVENT_LLC_MISS;
	sums[TMK_SUM_TLB_MISSES] += tlb / TMK_EVENT_TLB_WALK;
	sums[TMK_SUM_MISPREDICTIONS] += mispredicted / TMK_EVENT_MISPREDICTED;
}

static void add_flow(struct tmk_group *group, const struct tmk_row *row,
		     const struct tmk_row *end)
{
	u64 instructions = 0, cycles = 0, doubtful = 0, uncounted = 0;
	u64 *sums = group->sums;

	for (; row < end; row++) {
		instructions += row->event->block.instructions;
		cycles += row->event->block.cycles;
		doubtful += row->event->block.doubtful_cycles;
		uncounted += row->event->has & TMK_HAS_INSTRUCTIONS ?
				     0 :
				     row->event->block.cycles;
	}
	sums[TMK_SUM_INSTRUCTIONS] += instructions;
	sums[TMK_SUM_CYCLES] += cycles;
	sums[TMK_SUM_DOUBTFUL_CYCLES] += doubtful;
	sums[TMK_SUM_UNCOUNTED_CYCLES] += uncounted;
}

/* Most events are of the group before them, and this is cheaper than a key. */
static bool is_alike(u32 by, const struct tmk_row *a, const struct tmk_row *b)
{
	return a->event->source != TMK_SOURCE_SAMPLE && a->who.owner.identity &&
	       a->who.owner.identity == b->who.owner.identity &&
	       a->event->cpu == b->event->cpu &&
	       a->who.confidence == b->who.confidence &&
	       (!(by & TMK_KEY_LOCATION) ||
		(a->location.symbol == b->location.symbol &&
		 a->location.dso == b->location.dso));
}

void tmk_tally_add(struct tmk_tally *tally, const struct tmk_row *rows,
		   size_t count)
{
	const struct tmk_row *end = rows + count;
	u32 by = tally->by;

	/* What has an owner is never only cycles, so a run is of one kind. */
	for (const struct tmk_row *row = rows, *next; row < end; row = next) {
		struct tmk_group_key key = key_of(by, row);
		struct tmk_group *group = find_group(tally, &key);
		u32 has = row->event->has;

		for (next = row + 1; next < end && is_alike(by, row, next);
		     next++)
			has |= next->event->has;
		offer_name(group, row->who.owner);
		group->has |= has;
		if (!(row->event->has & TMK_IS_ONLY_CYCLES))
			group->sums[TMK_SUM_SAMPLES] += next - row;
		if (row->who.confidence == TMK_AMBIGUOUS)
			group->sums[TMK_SUM_AMBIGUOUS] += next - row;
		if (row->event->source == TMK_SOURCE_SPE)
			add_samples(group, row, next);
		else if (row->event->source == TMK_SOURCE_SAMPLE)
			group->sums[TMK_SUM_PERIOD] +=
				tmk_event_weight(row->event);
		else
			add_flow(group, row, next);
	}
}

void tmk_group_add(struct tmk_group *group, const struct tmk_group *other)
{
	offer_name(group, other->owner);
	group->has |= other->has;
	for (int sum = 0; sum < TMK_SUMS; sum++)
		group->sums[sum] += other->sums[sum];
}

void tmk_tally_merge(struct tmk_tally *tally, const struct tmk_tally *other)
{
	for (unsigned int i = 0; i < other->groups->len; i++) {
		const struct tmk_group *from = other->groups->pdata[i];

		tmk_group_add(find_group(tally, &from->key), from);
	}
}

GPtrArray *tmk_tally_groups(const struct tmk_tally *tally)
{
	return tally->groups;
}
