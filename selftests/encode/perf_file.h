/* SPDX-License-Identifier: GPL-2.0-only */
/* The container of a perf.data, and the records that the perf tool adds. */
#ifndef TMK_ENCODE_PERF_FILE_H
#define TMK_ENCODE_PERF_FILE_H

#include <linux/perf_event.h>

#include "selftests/encode/bytes.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAX_EVENTS 32
#define PERF_MAX_FEATURES 256

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

enum {
	RECORD_ATTR = 64,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
};

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

struct perf_header {
	char magic[8];
	uint64_t size;
	uint64_t entry_size;
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section unused;
	uint8_t features[PERF_MAX_FEATURES / 8];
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
	GByteArray *features[PERF_MAX_FEATURES]; /* NULL if absent */
};

/* Where the data will begin in the file. */
uint64_t perf_file_data_offset(const struct perf_file *file);
GByteArray *perf_file_pack(const struct perf_file *file);

void perf_put_record(GByteArray *to, uint32_t type, uint16_t misc,
		     const GByteArray *body);
/* A string of a feature, with its length. */
void perf_put_text(GByteArray *to, const char *text);

#endif
