/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters that were read beside the group: by interval and socket. */
#ifndef TMK_COUNTERS_INTERVALS_H
#define TMK_COUNTERS_INTERVALS_H

#include "counters/selection.h"
#include "format/table.h"
#include "sched/cursor.h"

struct tmk_interval_report {
	struct tmk_query *query;
	const struct tmk_timeline *markers;
	struct tmk_timeline_cache *cache;
	const struct tmk_selection *selection;
};

void tmk_intervals_describe(struct tmk_schema *schema);
int tmk_intervals_print(const struct tmk_interval_report *report,
			const char *path, struct tmk_error *err);

#endif /* TMK_COUNTERS_INTERVALS_H */
