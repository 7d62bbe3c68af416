// SPDX-License-Identifier: GPL-2.0-only
#include "sched/cursor.h"

struct tmk_timeline_cache *tmk_timeline_cache_create(size_t capacity)
{
	struct tmk_timeline_cache *cache =
		g_malloc0(sizeof(*cache) + capacity * sizeof(*cache->pages));

	cache->capacity = capacity;
	for (size_t i = 0; i < capacity; i++)
		cache->pages[i].intervals =
			tmk_array_new(struct tmk_run_interval);
	return cache;
}

void tmk_timeline_cache_destroy(struct tmk_timeline_cache *cache)
{
	for (size_t i = 0; i < cache->capacity; i++)
		g_array_unref(cache->pages[i].intervals);
	g_free(cache);
}

static bool holds(const struct tmk_cached_page *page,
		  const struct tmk_cpu_timeline *cpu, u32 index)
{
	return page->cpu == cpu && index - page->base < page->count;
}

void tmk_timeline_load(const struct tmk_timeline_cursor *cursor, u32 index)
{
	const struct tmk_cpu_timeline *cpu = cursor->cpu;
	struct tmk_timeline_cache *cache = cursor->cache;
	struct tmk_cached_page page;
	size_t slot = 0, number;

	while (slot + 1 < cache->capacity &&
	       !holds(&cache->pages[slot], cpu, index))
		slot++;
	page = cache->pages[slot];
	if (!holds(&page, cpu, index)) {
		number = tmk_array_count_upto(cpu->pages,
					      struct tmk_timeline_page, base,
					      index) -
			 1;
		tmk_timeline_build(cursor->timeline, cpu, number,
				   page.intervals);
		page.cpu = cpu;
		page.base = g_array_index(cpu->pages, struct tmk_timeline_page,
					  number)
				    .base;
		page.count = page.intervals->len;
	}
	memmove(cache->pages + 1, cache->pages, slot * sizeof(page));
	cache->pages[0] = page;
}

/* @key is the offset of a time in an interval, and so also in a page. */
static u32 find(const struct tmk_timeline_cursor *cursor, size_t key, u64 time)
{
	const struct tmk_timeline_page *pages =
		(void *)cursor->cpu->pages->data;
	const struct tmk_cached_page *page = cursor->cache->pages;
	size_t count = tmk_count_upto(pages, cursor->cpu->pages->len,
				      sizeof(*pages), key, time);

	if (!count)
		return 0;
	tmk_timeline_load(cursor, pages[count - 1].base);
	count = tmk_count_upto(page->intervals->data, page->count,
			       sizeof(struct tmk_run_interval), key, time);
	return MIN(page->base + MAX(count, 1), cursor->cpu->count - 1) - 1;
}

u32 tmk_timeline_last_begun(const struct tmk_timeline_cursor *cursor, u64 time)
{
	return find(cursor, offsetof(struct tmk_run_interval, begin), time);
}

u32 tmk_timeline_last_ended(const struct tmk_timeline_cursor *cursor, u64 time)
{
	return find(cursor, offsetof(struct tmk_run_interval, end), time);
}
