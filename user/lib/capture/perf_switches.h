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

/* Appends what @record says of @cpu, if anything. */
typedef void (*tmk_perf_add_fn)(const struct tmk_perf_file *perf,
				struct tmk_perf_record *record, int cpu,
				GArray *events);

void tmk_perf_add_switch_record(const struct tmk_perf_file *perf,
				struct tmk_perf_record *record, int cpu,
				GArray *events);

int tmk_perf_read_events(const struct tmk_perf_file *perf,
			 const struct tmk_log_range *range, int cpu,
			 tmk_perf_add_fn add, GArray *events,
			 struct tmk_error *err);

/* After the scan: tells the sideband what those records cover. */
void tmk_perf_describe_switches(struct tmk_perf_file *perf);

#endif
