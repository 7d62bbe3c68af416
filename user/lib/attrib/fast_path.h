/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Most events lie far from any switch, or flow ties them to the event before.
 * For those the matcher's steps change nothing, and this skips them.
 */
#ifndef TMK_ATTRIB_FAST_PATH_H
#define TMK_ATTRIB_FAST_PATH_H

#include "attrib/matcher.h"

/* Events with bounds strictly inside these get one row, if no context names another. */
struct tmk_sure_run {
	u64 after;
	u64 before;
	u32 tid;
};

/* Fills rows for such events at the start of @events, and returns how many. */
size_t tmk_fast_path(const struct tmk_matcher *matcher,
		     const struct tmk_event *events, size_t count,
		     struct tmk_row *rows);

/*
 * Whether flow ties whatever follows @last without a switch to one interval. Sets
 * @until to the time up to which that holds, and its task keeps its names.
 */
bool tmk_is_tied_until(const struct tmk_matcher *matcher,
		       const struct tmk_event *last, u64 *until);

/* See tmk_attributor_sure_run(). */
bool tmk_sure_run_of(const struct tmk_matcher *matcher, u64 time,
		     struct tmk_sure_run *sure);

/* Whether the bounds of @event, on the selected CPU, lie inside one interval. */
bool tmk_is_placed_by_time(const struct tmk_matcher *matcher,
			   const struct tmk_event *event);

#endif
