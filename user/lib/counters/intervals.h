/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters that were read beside the group: by interval and socket. */
#ifndef TMK_COUNTERS_INTERVALS_H
#define TMK_COUNTERS_INTERVALS_H

#include "format/table.h"
#include "sched/cursor.h"

void tmk_intervals_describe(struct tmk_schema *schema);
int tmk_intervals_print(struct tmk_query *query,
			struct tmk_timeline_cache *cache, const char *path,
			struct tmk_error *err);

#endif /* TMK_COUNTERS_INTERVALS_H */
