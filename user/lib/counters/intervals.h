/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters that were read beside the group: by interval and socket. */
#ifndef TMK_COUNTERS_INTERVALS_H
#define TMK_COUNTERS_INTERVALS_H

#include "capture/capture.h"
#include "counters/selection.h"
#include "format/output.h"
#include "sched/cursor.h"
#include "sched/timeline.h"
#include "session/session.h"

struct tmk_interval_report {
	const struct tmk_capture *capture;
	const struct tmk_timeline *markers;
	struct tmk_timeline_cache *cache;
	const struct tmk_selection *selection;
	enum tmk_format format;
	int fd;
	struct tmk_summary *summary; /* no row has an owner */
};

int tmk_intervals_print(const struct tmk_interval_report *report,
			const char *path, struct tmk_error *err);

#endif /* TMK_COUNTERS_INTERVALS_H */
