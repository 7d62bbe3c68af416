/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the run intervals of one CPU by their number, or finds them by time. */
#ifndef TMK_SCHED_CURSOR_H
#define TMK_SCHED_CURSOR_H

#include "sched/timeline.h"

struct tmk_cached_page {
	const struct tmk_cpu_timeline *cpu;
	u32 base;
	u32 count;
	GArray *intervals;
};

/* The pages that one thread used last, the most recent first. */
struct tmk_timeline_cache {
	size_t capacity;
	struct tmk_cached_page pages[];
};

struct tmk_timeline_cache *tmk_timeline_cache_create(size_t capacity);
void tmk_timeline_cache_destroy(struct tmk_timeline_cache *cache);

/* It owns nothing, so it may be copied within its thread. */
struct tmk_timeline_cursor {
	const struct tmk_timeline *timeline;
	const struct tmk_cpu_timeline *cpu; /* NULL if that has no evidence */
	struct tmk_timeline_cache *cache;
};

static inline struct tmk_timeline_cursor
tmk_timeline_cursor(const struct tmk_timeline *timeline, int cpu,
		    struct tmk_timeline_cache *cache)
{
	return (struct tmk_timeline_cursor){ timeline,
					     tmk_timeline_of(timeline, cpu),
					     cache };
}

/* Puts the page of interval @index first in the cache. */
void tmk_timeline_load(const struct tmk_timeline_cursor *cursor, u32 index);

static inline struct tmk_run_interval
tmk_timeline_at(const struct tmk_timeline_cursor *cursor, u32 index)
{
	const struct tmk_cached_page *page = cursor->cache->pages;

	if (G_UNLIKELY(page->cpu != cursor->cpu ||
		       index - page->base >= page->count))
		tmk_timeline_load(cursor, index);
	return g_array_index(page->intervals, struct tmk_run_interval,
			     index - page->base);
}

/* The last interval whose bracket has begun by @time. It is not the sentinel. */
u32 tmk_timeline_last_begun(const struct tmk_timeline_cursor *cursor, u64 time);

/* The same for the end of the bracket. It is 0 if none has ended. */
u32 tmk_timeline_last_ended(const struct tmk_timeline_cursor *cursor, u64 time);

#endif
