/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's records, as they lie in marker blocks. */
#ifndef TMK_CAPTURE_MARKER_RECORD_H
#define TMK_CAPTURE_MARKER_RECORD_H

#include "model/sideband.h"
#include "uapi/tidemark.h"

struct tmk_marker_record {
	u16 type;
	struct tmk_cursor bytes; /* with the header */
};

static inline bool tmk_record_is_of_task(u16 type)
{
	return type >= TMK_RECORD_START && type <= TMK_RECORD_CGROUP;
}

/* Returns false unless @c begins with a whole record of a possible size. */
bool tmk_marker_take(struct tmk_cursor *c, struct tmk_marker_record *record);

/* Whether @record says who ran. The times in @event are still raw stamps. */
bool tmk_marker_sched_event(const struct tmk_marker_record *record,
			    struct tmk_sched_event *event);

/* The same for wake-ups and interrupts. */
bool tmk_marker_activity(const struct tmk_marker_record *record,
			 struct tmk_sched_event *event);

/* The same, and also for a LOST record, as wake-ups and interrupts may be among the lost. */
bool tmk_marker_activity_or_loss(const struct tmk_marker_record *record,
				 struct tmk_sched_event *event);

/* Appends the events of @log in @range, with their times and their handlers' names. */
int tmk_marker_read_events(const struct tmk_switch_log *log,
			   const struct tmk_log_range *range, GArray *events,
			   struct tmk_error *err);

const char *tmk_softirq_name(u64 number);

#endif
