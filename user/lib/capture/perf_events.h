/* SPDX-License-Identifier: GPL-2.0-only */
/* What the attributes of a perf.data's events mean, and their names. */
#ifndef TMK_CAPTURE_PERF_EVENTS_H
#define TMK_CAPTURE_PERF_EVENTS_H

#include "capture/perf_file.h"

/* Whether @attr sets anything that Linux 7.2 does not define. */
bool tmk_perf_attr_has_unknown_bits(struct tmk_cursor attr);

bool tmk_perf_attr_has_aux_action(struct tmk_cursor attr);

/* Whether the counter with @id runs only while certain tasks do. */
bool tmk_perf_follows_task(const struct tmk_perf_file *perf,
			   const struct tmk_perf_event *event, u64 id);

/* Gives each event a name of its own. A second "cycles" becomes "cycles#2". */
void tmk_perf_name_events(struct tmk_perf_file *perf);

#endif /* TMK_CAPTURE_PERF_EVENTS_H */
