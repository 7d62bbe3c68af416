// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/groups.h"

#include <pthread.h>

#include "util/set.h"

#define SHARD_BITS 5
#define HELD_BACK 16

/* Few sums outgrow 32 bits, and a report can have millions of groups. */
struct stored_group {
	const struct tmk_identity *identity;
	u32 *high; /* the upper halves, or NULL */
	u32 low[TMK_SUMS];
};

/* An entry of a set is a key, cut to the values that it has, and then its group. */
struct tmk_group_table {
	size_t key_size;
	struct shard {
		pthread_mutex_t lock;
		struct tmk_set *set;
		GPtrArray *highs;
		char apart[64]; /* so that two locks share no cache line */
	} shards[BIT(SHARD_BITS)];
};

struct addition {
	u32 hash;
	struct tmk_group group;
	struct tmk_group_key key;
};

struct tmk_group_adder {
	struct tmk_group_table *groups;
	size_t counts[BIT(SHARD_BITS)];
	struct addition held[BIT(SHARD_BITS)][HELD_BACK];
};

struct tmk_group_table *tmk_group_table_create(size_t values)
{
	struct tmk_group_table *groups = g_new0(struct tmk_group_table, 1);

	groups->key_size =
		offsetof(struct tmk_group_key, values) + values * sizeof(u64);
	for (size_t i = 0; i < ARRAY_SIZE(groups->shards); i++) {
		pthread_mutex_init(&groups->shards[i].lock, NULL);
		groups->shards[i].set = tmk_set_create(
			groups->key_size,
			groups->key_size + sizeof(struct stored_group));
		groups->shards[i].highs = tmk_ptr_array_new(g_free);
	}
	return groups;
}

void tmk_group_table_destroy(struct tmk_group_table *groups)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups->shards); i++) {
		tmk_set_destroy(groups->shards[i].set);
		g_ptr_array_unref(groups->shards[i].highs);
	}
	g_free(groups);
}

static struct stored_group *stored_of(const struct tmk_group_table *groups,
				      const struct tmk_group_key *key)
{
	return (void *)((char *)key + groups->key_size);
}

struct tmk_group tmk_group_of(const struct tmk_group_table *groups,
			      const struct tmk_group_key *key)
{
	const struct stored_group *stored = stored_of(groups, key);
	struct tmk_group group = { .identity = stored->identity };

	for (int sum = 0; sum < TMK_SUMS; sum++)
		group.sums[sum] = stored->low[sum];
	for (int sum = 0; stored->high && sum < TMK_SUMS; sum++)
		group.sums[sum] |= (u64)stored->high[sum] << 32;
	return group;
}

static size_t shard_of(u32 hash)
{
	return hash >> (32 - SHARD_BITS);
}

const struct tmk_group_key *
tmk_group_table_intern(struct tmk_group_table *groups,
		       const struct tmk_group_key *key)
{
	struct shard *shard =
		&groups->shards[shard_of(tmk_hash_words(key, groups->key_size))];

	pthread_mutex_lock(&shard->lock);
	key = tmk_set_get(shard->set, key);
	pthread_mutex_unlock(&shard->lock);
	return key;
}

/* A total order, so that the name does not depend on the number of threads. */
static bool is_better_name(const struct tmk_identity *new,
			   const struct tmk_identity *old)
{
	if (!new || !old || new == old)
		return !old;
	return (tmk_compare(new->is_leader, old->is_leader)	  ?:
			tmk_compare(new->since, old->since)	  ?:
			tmk_compare(old->lifetime, new->lifetime) ?:
			tmk_compare(new, old)) > 0;
}

static void add_operation(u64 *restrict sums, const struct tmk_event *e)
{
	u64 events = e->has & TMK_HAS_EVENTS ? e->op.events : 0;

#pragma GCC unroll 3
	for (int i = 0; i < TMK_LATENCIES; i++) {
		u64 has = !!(e->has & TMK_HAS_LATENCY(i));

		sums[TMK_SUM_TIMED + i] += has;
		sums[TMK_SUM_LATENCY + i] += has * e->op.latency[i];
	}
	sums[TMK_SUM_ROWS]++;
	sums[TMK_SUM_L1_MISSES] += !!(events & TMK_EVENT_L1_REFILL);
	sums[TMK_SUM_LLC_MISSES] += !!(events & TMK_EVENT_LLC_MISS);
	sums[TMK_SUM_TLB_MISSES] += !!(events & TMK_EVENT_TLB_WALK);
	sums[TMK_SUM_MISPREDICTIONS] += !!(events & TMK_EVENT_MISPREDICTED);
	sums[TMK_SUM_PERIOD] += tmk_event_weight(e);
}

static void add_operations(u64 *restrict sums, const struct tmk_event *e)
{
	for (int i = 0; i < TMK_LATENCIES; i++) {
		sums[TMK_SUM_TIMED + i] += e->ops.timed[i];
		sums[TMK_SUM_LATENCY + i] += e->ops.latency[i];
	}
	sums[TMK_SUM_ROWS] += e->ops.count;
	sums[TMK_SUM_L1_MISSES] += e->ops.misses[TMK_MISS_L1];
	sums[TMK_SUM_LLC_MISSES] += e->ops.misses[TMK_MISS_LLC];
	sums[TMK_SUM_TLB_MISSES] += e->ops.misses[TMK_MISS_TLB];
	sums[TMK_SUM_MISPREDICTIONS] += e->ops.misses[TMK_MISS_BRANCH];
	sums[TMK_SUM_PERIOD] += tmk_event_weight(e);
}

static void add_block(u64 *restrict sums, const struct tmk_event *e)
{
	sums[TMK_SUM_ROWS] += e->flow.rows;
	sums[TMK_SUM_INSTRUCTIONS] += e->flow.instructions;
	sums[TMK_SUM_CYCLES] += e->flow.cycles;
	sums[TMK_SUM_DOUBTFUL_CYCLES] += e->flow.doubtful_cycles;
	sums[TMK_SUM_UNCOUNTED_CYCLES] +=
		e->has & TMK_HAS_INSTRUCTIONS ? 0 : e->flow.cycles;
}

static void merge(struct shard *shard, struct stored_group *into,
		  const struct tmk_group *group)
{
	if (is_better_name(group->identity, into->identity))
		into->identity = group->identity;
	for (int sum = 0; sum < TMK_SUMS; sum++) {
		u64 value = into->low[sum] + group->sums[sum];

		into->low[sum] = value;
		if (G_LIKELY(!(value >> 32)))
			continue;
		if (!into->high) {
			into->high = g_new0(u32, TMK_SUMS);
			g_ptr_array_add(shard->highs, into->high);
		}
		into->high[sum] += value >> 32;
	}
}

static void flush(struct tmk_group_adder *adder, size_t index)
{
	struct shard *shard = &adder->groups->shards[index];
	const struct addition *held = adder->held[index];
	size_t count = adder->counts[index];

	pthread_mutex_lock(&shard->lock);
	for (size_t i = 0; i < count; i++)
		tmk_set_prefetch_slot(shard->set, held[i].hash);
	for (size_t i = 0; i < count; i++)
		tmk_set_prefetch_entry(shard->set, held[i].hash);
	for (size_t i = 0; i < count; i++)
		merge(shard,
		      stored_of(adder->groups,
				tmk_set_get(shard->set, &held[i].key)),
		      &held[i].group);
	pthread_mutex_unlock(&shard->lock);
	adder->counts[index] = 0;
}

struct tmk_group_adder *tmk_group_adder_create(struct tmk_group_table *groups)
{
	struct tmk_group_adder *adder = g_new0(struct tmk_group_adder, 1);

	adder->groups = groups;
	return adder;
}

void tmk_group_add(struct tmk_group_adder *adder,
		   const struct tmk_group_key *key, const struct tmk_row *rows,
		   size_t count)
{
	u32 hash = tmk_hash_words(key, adder->groups->key_size);
	size_t index = shard_of(hash);
	struct addition *addition = &adder->held[index][adder->counts[index]++];
	u64 *sums = addition->group.sums;

	addition->hash = hash;
	addition->group =
		(struct tmk_group){ .identity = rows->who.owner.identity };
	memcpy(&addition->key, key, adder->groups->key_size);

	for (size_t i = 0; i < count; i++) {
		const struct tmk_event *event = rows[i].event;

		if (tmk_event_is_flow(event))
			add_block(sums, event);
		else if (event->has & TMK_IS_SUM)
			add_operations(sums, event);
		else
			add_operation(sums, event);
	}
	if (tmk_row_confidence(rows) == TMK_AMBIGUOUS)
		sums[TMK_SUM_AMBIGUOUS] = sums[TMK_SUM_ROWS];

	if (adder->counts[index] == HELD_BACK)
		flush(adder, index);
}

void tmk_group_adder_finish(struct tmk_group_adder *adder)
{
	for (size_t i = 0; i < ARRAY_SIZE(adder->counts); i++)
		flush(adder, i);
	g_free(adder);
}

GPtrArray *tmk_group_table_list(struct tmk_group_table *groups)
{
	GPtrArray *keys = g_ptr_array_new();
	void *key;

	for (size_t i = 0; i < ARRAY_SIZE(groups->shards); i++) {
		tmk_set_drop_index(groups->shards[i].set);
		tmk_set_for_each(key, groups->shards[i].set)
			g_ptr_array_add(keys, key);
	}
	return keys;
}
