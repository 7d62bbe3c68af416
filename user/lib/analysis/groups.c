// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/groups.h"

#include <pthread.h>

#include "util/set.h"

#define SHARD_BITS 6

/* An entry of a set is a key, cut to the values that it has, and then its group. */
struct tmk_group_table {
	size_t key_size;
	struct shard {
		pthread_mutex_t lock;
		struct tmk_set *set;
		char apart[64]; /* so that two locks share no cache line */
	} shards[BIT(SHARD_BITS)];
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
			groups->key_size + sizeof(struct tmk_group));
	}
	return groups;
}

void tmk_group_table_destroy(struct tmk_group_table *groups)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups->shards); i++)
		tmk_set_destroy(groups->shards[i].set);
	g_free(groups);
}

struct tmk_group *tmk_group_of(const struct tmk_group_table *groups,
			       const struct tmk_group_key *key)
{
	return (void *)((char *)key + groups->key_size);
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

static void add_operation(u64 *sums, const struct tmk_event *e)
{
	u64 events = e->has & TMK_HAS_EVENTS ? e->op.events : 0;

	if (e->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) {
		sums[TMK_SUM_TIMED]++;
		sums[TMK_SUM_LATENCY] += e->op.latency[TMK_LATENCY_TOTAL];
	}
	sums[TMK_SUM_L1_MISSES] += !!(events & TMK_EVENT_L1_REFILL);
	sums[TMK_SUM_LLC_MISSES] += !!(events & TMK_EVENT_LLC_MISS);
	sums[TMK_SUM_TLB_MISSES] += !!(events & TMK_EVENT_TLB_WALK);
	sums[TMK_SUM_MISPREDICTIONS] += !!(events & TMK_EVENT_MISPREDICTED);
	if (e->source == TMK_SOURCE_SAMPLE)
		sums[TMK_SUM_PERIOD] += tmk_event_weight(e);
}

static void add_block(u64 *sums, const struct tmk_event *e)
{
	sums[TMK_SUM_ROWS] += e->block.joined;
	sums[TMK_SUM_INSTRUCTIONS] += e->block.instructions;
	sums[TMK_SUM_CYCLES] += e->block.cycles;
	sums[TMK_SUM_DOUBTFUL_CYCLES] += e->block.doubtful_cycles;
	sums[TMK_SUM_UNCOUNTED_CYCLES] +=
		e->has & TMK_HAS_INSTRUCTIONS ? 0 : e->block.cycles;
}

struct tmk_group *tmk_group_table_add(struct tmk_group_table *groups,
				      const struct tmk_group_key *key,
				      const struct tmk_row *rows, size_t count)
{
	struct shard *shard =
		&groups->shards[tmk_hash_words(key, groups->key_size) >>
				(32 - SHARD_BITS)];
	u64 sums[TMK_SUMS] = {
		[TMK_SUM_ROWS] = rows->event->has & TMK_IS_ONLY_CYCLES ? 0 :
									 count,

	};
	struct tmk_group *group;

	if (tmk_event_is_flow(rows->event))
		for (size_t i = 0; i < count; i++)
			add_block(sums, rows[i].event);
	else
		for (size_t i = 0; i < count; i++)
			add_operation(sums, rows[i].event);

	sums[TMK_SUM_AMBIGUOUS] =
		rows->who.confidence == TMK_AMBIGUOUS ? sums[TMK_SUM_ROWS] : 0;

	pthread_mutex_lock(&shard->lock);
	group = tmk_group_of(groups, tmk_set_get(shard->set, key));
	if (is_better_name(rows->who.owner.identity, group->identity))
		group->identity = rows->who.owner.identity;
	for (int sum = 0; sum < TMK_SUMS; sum++)
		group->sums[sum] += sums[sum];
	pthread_mutex_unlock(&shard->lock);
	return group;
}

GPtrArray *tmk_group_table_list(const struct tmk_group_table *groups)
{
	GPtrArray *keys = g_ptr_array_new();
	void *key;

	for (size_t i = 0; i < ARRAY_SIZE(groups->shards); i++)
		tmk_set_for_each(key, groups->shards[i].set)
			g_ptr_array_add(keys, key);
	return keys;
}
