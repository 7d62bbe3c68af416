/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields whose presence depends on the event that wrote a record. */
#ifndef TMK_CAPTURE_PERF_SAMPLE_H
#define TMK_CAPTURE_PERF_SAMPLE_H

#include "capture/perf_reader.h"

struct tmk_perf_sample {
	struct tmk_perf_event *event;
	struct tmk_ids ids; /* TMK_NO_ID, TMK_NO_CPU or zero where absent */
	int cpu;
	bool per_thread; /* the event is known to be tied to no CPU */
	u64 time;
	u64 id;
	u64 ip;
	u64 address;
	u64 period;
	u64 cgroup;
	u64 weight;
	u64 data_source;
	u64 physical_address;
	struct tmk_cursor chain;
	struct tmk_cursor branches;
	struct tmk_stack_copy copy;
	struct tmk_cursor read;
	struct tmk_cursor raw;
	struct tmk_cursor aux;
};

/* Both return false for a record that does not fit its event's layout. */
bool tmk_perf_parse_sample(const struct tmk_perf_file *perf,
			   const struct tmk_perf_record *record,
			   struct tmk_perf_sample *sample);

/* For the kernel's other records: takes the trailer off, and sets all up to @id. */
bool tmk_perf_parse_trailer(const struct tmk_perf_file *perf,
			    struct tmk_perf_record *record,
			    struct tmk_perf_sample *sample);

void tmk_perf_sample_to_event(const struct tmk_perf_record *record,
			      const struct tmk_perf_sample *sample,
			      struct tmk_event *event);

#endif /* TMK_CAPTURE_PERF_SAMPLE_H */
