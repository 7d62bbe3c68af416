/* SPDX-License-Identifier: GPL-2.0-only */
/* Passes on all of a perf.data that is not trace. */
#ifndef TMK_CAPTURE_PERF_COPY_H
#define TMK_CAPTURE_PERF_COPY_H

#include "capture/perf_file.h"

struct tmk_original_record {
	u32 type;
	u16 misc;
	/* Without the trailer that a kernel's record has. */
	struct tmk_cursor body;

	struct tmk_ids ids; /* of the task that was running, or TMK_NO_ID */
	int cpu;
	u64 time;
};

/* How to copy the records. Trace, and what only describes the file, never is. */
struct tmk_copier {
	/* Lay records out as if each event had PERF_SAMPLE_IDENTIFIER and sample_id_all. */
	bool adds_ids;
	/* A byte for each SAMPLE record, set if it is kept; NULL keeps all. */
	const u8 *samples;
	const GPtrArray *members; /* the names of the counters to keep, or NULL */
	/* For the other records. It may replace @body. */
	bool (*keeps)(void *data, struct tmk_original_record *record);
	void *data;
	int fd;
	struct tmk_notes *notes;
};

int tmk_perf_copy(const struct tmk_perf_file *perf,
		  const struct tmk_copier *copier, struct tmk_error *err);

/* Appends the section of the header with that TMK_FEATURE_*. Returns 0 if there is none. */
int tmk_perf_copy_feature(const struct tmk_perf_file *perf, int number,
			  GString *to, struct tmk_error *err);

#endif
