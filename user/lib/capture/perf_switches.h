/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of a perf.data that say who ran on a CPU. */
#ifndef TMK_CAPTURE_PERF_SWITCHES_H
#define TMK_CAPTURE_PERF_SWITCHES_H

#include "capture/perf_sample.h"

/* Whether the record is from the kernel of a guest, as perf inject adds them. */
static inline bool tmk_perf_is_from_guest(const struct tmk_perf_record *record)
{
	return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >
	       PERF_RECORD_MISC_USER;
}

/* Whether @record, which is without its trailer, is such a record and whole. */
bool tmk_perf_sched_event(const struct tmk_perf_record *record,
			  const struct tmk_perf_sample *trailer,
			  struct tmk_sched_event *event);

/* The read() of a struct tmk_switch_log whose source is the perf file. */
int tmk_perf_read_range(const void *source, const struct tmk_log_range *range,
			int cpu, GArray *events, struct tmk_error *err);

#endif
