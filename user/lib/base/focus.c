// SPDX-License-Identifier: GPL-2.0-only
#include "base/focus.h"

/* Events kept on each side: more than attribution ever looks across. */
#define MARGIN 2048

static bool is_in_order(const struct tmk_sched_event *events, size_t count,
			const struct tmk_sched_event *next)
{
	for (size_t i = 1; i < count; i++)
		if (events[i].begin < events[i - 1].begin)
			return false;
	return events[count - 1].begin <= next->begin;
}

static struct tmk_sched_event gap(u64 begin, u64 end)
{
	return (struct tmk_sched_event){ .begin = begin,
					 .end = end,
					 .kind = TMK_SCHED_LOST,
					 .flags = TMK_SCHED_OUT_OF_FOCUS };
}

/* Markers still have their stamps. */
static u64 time_of(const struct tmk_sideband *sideband, enum tmk_origin origin,
		   const struct tmk_sched_event *event)
{
	return origin == TMK_FROM_PERF ?
		       event->begin :
		       tmk_clock_time(&sideband->clock, event->begin);
}

bool tmk_focus_admits(const struct tmk_sideband *sideband,
		      enum tmk_origin origin, GArray *events,
		      const struct tmk_sched_event *event)
{
	struct tmk_sched_event *all = (struct tmk_sched_event *)events->data;
	size_t count = events->len;
	struct tmk_sched_event end;

	if (count && all[count - 1].flags & TMK_SCHED_OUT_OF_FOCUS)
		return event->begin < all[count - 1].begin;
	if (count < 2 * MARGIN || count % MARGIN || !sideband->clock.is_perf ||
	    (origin == TMK_FROM_MARKERS && !sideband->clock.reference))
		return true;

	if (count == 2 * MARGIN &&
	    time_of(sideband, origin, event) < sideband->focus.from &&
	    is_in_order(all, count, event)) {
		all[0] = gap(all[0].begin, all[MARGIN].end);
		g_array_remove_range(events, 1, MARGIN);
		return true;
	}
	all += count - MARGIN;
	if (time_of(sideband, origin, all) <= sideband->focus.until ||
	    !is_in_order(all, MARGIN, event))
		return true;
	end = gap(event->begin, event->begin);
	g_array_append_val(events, end);
	return false;
}
