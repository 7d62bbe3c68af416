// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/holders.h"

/* The CPUs share this room, but each gets at least the second figure. */
#define ROOM_OF_ALL BIT(18)
#define LEAST_ROOM BIT(11)
#define FIRST_ROOM 16

struct holder {
	u64 since;
	const struct tmk_task *task;
};

/* It grows until it first wraps around. */
struct ring {
	struct holder *all;
	size_t room; /* a power of two */
	u64 count;
};

static void clear_ring(void *ring)
{
	g_free(((struct ring *)ring)->all);
}

void tmk_holders_init(struct tmk_holders *holders)
{
	holders->cpus = tmk_array_new(struct ring);
	g_array_set_clear_func(holders->cpus, clear_ring);
}

void tmk_holders_deinit(struct tmk_holders *holders)
{
	g_array_unref(holders->cpus);
}

static struct holder *holder_at(const struct ring *ring, u64 index)
{
	return &ring->all[index & (ring->room - 1)];
}

void tmk_holders_add(struct tmk_holders *holders,
		     const struct tmk_handover *handover)
{
	GArray *cpus = holders->cpus;
	struct ring *ring;

	if (handover->cpu == TMK_NO_CPU)
		return;
	if ((u32)handover->cpu >= cpus->len)
		g_array_set_size(cpus, handover->cpu + 1);
	ring = &g_array_index(cpus, struct ring, handover->cpu);
	if (ring->count == ring->room &&
	    (ring->room < LEAST_ROOM ||
	     2 * ring->room * cpus->len <= ROOM_OF_ALL)) {
		ring->room = MAX(2 * ring->room, FIRST_ROOM);
		ring->all = g_renew(struct holder, ring->all, ring->room);
	}
	if (!ring->count ||
	    holder_at(ring, ring->count - 1)->since != handover->time)
		ring->count++;
	*holder_at(ring, ring->count - 1) =
		(struct holder){ handover->time, handover->task };
}

/* The number of the first holder that came after @time. Mostly there is none. */
static u64 find_later(const struct ring *ring, u64 low, u64 time)
{
	u64 high = ring->count;

	if (high == low || holder_at(ring, high - 1)->since <= time)
		return high;
	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (holder_at(ring, middle)->since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool tmk_holders_walk(const struct tmk_holders *holders, int cpu,
		      struct tmk_period period, tmk_holder_fn fn, void *data)
{
	const struct ring *ring =
		(u32)cpu < holders->cpus->len ?
			&g_array_index(holders->cpus, struct ring, cpu) :
			&(struct ring){};
	u64 first = tmk_minus(ring->count, ring->room);
	u64 index = find_later(ring, first, period.until);

	while (index > first && period.from < period.until) {
		const struct holder *holder = holder_at(ring, --index);
		u64 since = MAX(holder->since, period.from);

		if (since < period.until)
			fn(data, holder->task,
			   (struct tmk_period){ since, period.until });
		period.until = since;
	}
	if (period.from == period.until)
		return true;
	fn(data, NULL, period);
	return !first;
}
