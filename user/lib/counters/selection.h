/* SPDX-License-Identifier: GPL-2.0-only */
/* The filters of the other commands, and one for the recorded command. */
#ifndef TMK_COUNTERS_SELECTION_H
#define TMK_COUNTERS_SELECTION_H

#include "counters/family.h"
#include "pipeline/filter.h"

struct tmk_selection {
	struct tmk_filter filter;
	struct tmk_filter_tally *filtered;
	GHashTable *family; /* NULL lets every process pass */
};

/* @task may be NULL. */
static inline bool tmk_selection_has(const struct tmk_selection *selection,
				     const struct tmk_task *task, int cpu,
				     u64 time, enum tmk_confidence confidence)
{
	struct tmk_event event = {
		.has = time ? TMK_HAS_TIME : 0,
		.cpu = cpu,
		.time = time,
		.owner = { TMK_NO_ID, TMK_NO_ID, NULL },
		.confidence = confidence,
	};

	if (task)
		event.owner = tmk_task_owner(task, time);
	if (selection->family && !tmk_family_has(selection->family, task))
		return false;
	return tmk_filter_apply(&selection->filter, &event, 1,
				selection->filtered);
}

#endif /* TMK_COUNTERS_SELECTION_H */
