/* SPDX-License-Identifier: GPL-2.0-only */
/* Which thread of the path is drawn in which lane. */
#ifndef TMK_WHY_HTML_LANES_H
#define TMK_WHY_HTML_LANES_H

#include "util/set.h"
#include "why/why.h"

#define TMK_MAX_LANES 10

struct tmk_lane {
	struct tmk_owner owner; /* of the first thread */
	size_t threads;
	u64 duration;
};

struct tmk_lanes {
	struct tmk_set *threads;
	struct tmk_lane lanes[TMK_MAX_LANES];
	int count;
};

/*
 * The caller comes first, and each thread before those that it waited for. If there
 * are too many, those with the least time share the last lane.
 */
void tmk_lanes_init(struct tmk_lanes *lanes, const struct tmk_why *why);
void tmk_lanes_deinit(struct tmk_lanes *lanes);

int tmk_lane_of(const struct tmk_lanes *lanes, const struct tmk_why_row *part);

#endif
