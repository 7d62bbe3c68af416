/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a capture, and which of them --event selects. */
#ifndef TMK_SESSION_EVENTS_H
#define TMK_SESSION_EVENTS_H

#include "capture/capture.h"

/*
 * Adds to @names what tmk_event_name() gives for the selected rows: the traces
 * first, then perf's sampled events. @wanted may be NULL, for all. With
 * @only_time, events that count anything else are left out.
 */
int tmk_select_events(const struct tmk_capture *capture, char **wanted,
		      bool only_time, GPtrArray *names, struct tmk_error *err);

/* The names with commas between. The caller frees it. */
char *tmk_join_events(const GPtrArray *names);

#endif /* TMK_SESSION_EVENTS_H */
