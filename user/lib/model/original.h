/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf.data of a capture, for an output that passes parts of it on. */
#ifndef TMK_MODEL_ORIGINAL_H
#define TMK_MODEL_ORIGINAL_H

#include "model/event.h"
#include "model/perf_data.h"
#include "util/cursor.h"
#include "util/error.h"

struct tmk_original_event {
	GBytes *attr;
	GArray *ids; /* u64; at least one */
	const char *name;
	bool is_trace; /* and has no samples of its own */
};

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
};

struct tmk_original {
	const GPtrArray *events; /* each begins with struct tmk_original_event */
	u64 samples;
	/* Appends the section of the header with that TMK_FEATURE_*. Returns 0 if there is none. */
	int (*feature)(const struct tmk_original *original, int feature,
		       GString *to, struct tmk_error *err);
	int (*copy)(const struct tmk_original *original,
		    const struct tmk_copier *copier, struct tmk_error *err);
	const void *source; /* for those functions */
};

#endif
