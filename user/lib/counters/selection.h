/* SPDX-License-Identifier: GPL-2.0-only */
/* The filters of the other commands, and one for the recorded command. */
#ifndef TMK_COUNTERS_SELECTION_H
#define TMK_COUNTERS_SELECTION_H

#include "counters/family.h"
#include "model/filter.h"

struct tmk_selection {
	const struct tmk_filter *filter;
	struct tmk_filter_stats *filtered;
	struct tmk_set *family; /* NULL lets every process pass */
};

/* @task may be NULL. */
static inline bool tmk_selection_has(const struct tmk_selection *selection,
				     const struct tmk_task *task, int cpu,
				     u64 time, struct tmk_attribution who)
{
	struct tmk_event event = {
		.has = time ? TMK_HAS_TIME : 0,
		.cpu = cpu,
		.time = time,
	};
	struct tmk_row row = { .event = &event, .who = who };

	if (selection->family && !tmk_family_has(selection->family, task))
		return false;
	return tmk_filter_apply(selection->filter, &row, 1,
				selection->filtered);
}

#endif /* TMK_COUNTERS_SELECTION_H */
