/* SPDX-License-Identifier: GPL-2.0-only */
/* The sections of a plain perf.data file, to be changed and written again. */
#ifndef LAB_PERF_FILE_H
#define LAB_PERF_FILE_H

#include <linux/perf_event.h>

#include "tools/util.h"

#define PERF_MAX_EVENTS 8
#define PERF_MAX_FEATURES 256

enum perf_feature {
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
};

struct perf_file_event {
	struct perf_event_attr *attr; /* of the file's size, not this header's */
	GArray *ids; /* uint64_t, one for each CPU */
};

struct perf_file {
	struct perf_file_event events[PERF_MAX_EVENTS];
	unsigned int nr_events;
	uint32_t attr_size;
	GByteArray *data;
	GByteArray *features[PERF_MAX_FEATURES];
};

void perf_file_read(struct perf_file *file, const char *path);
/* Where the data will begin in the file. */
uint64_t perf_file_data_offset(const struct perf_file *file);
GByteArray *perf_file_pack(const struct perf_file *file);

/* Moves the first event to a new PMU, and names both. */
void perf_file_adopt(struct perf_file *file, const char *pmu,
		     const char *event);

#endif /* LAB_PERF_FILE_H */
