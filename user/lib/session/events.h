/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a capture, and which of them --event selects. */
#ifndef TMK_SESSION_EVENTS_H
#define TMK_SESSION_EVENTS_H

#include "capture/capture.h"

/*
 * Adds to @names what tmk_event_name() gives for the selected rows: the traces
 * first, then perf's sampled events. @wanted may be NULL, for all.
 */
int tmk_select_events(const struct tmk_capture *capture,
		      const char *const *wanted, GPtrArray *names,
		      struct tmk_error *err);

/* Takes out of @names the events that count anything but time. */
void tmk_keep_time_events(const struct tmk_capture *capture, GPtrArray *names);

/* The names with commas between. The caller frees it. */
char *tmk_join_events(const GPtrArray *names);

#endif /* TMK_SESSION_EVENTS_H */
