/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of perf.data. Each holds the records that were added so far. */
#ifndef CLI_PERF_FILE_H
#define CLI_PERF_FILE_H

#include "capture.h"
#include "selftests/encode/perf_file.h"

#define UNIT_PMU_TYPE 9

/* Each CPU has an id for the trace event, and one for the sideband's. */
#define EVENT_ID(event, cpu) (0x100 * ((event) + 1) + (cpu))
#define TRACE_ID(cpu) EVENT_ID(0, cpu)
#define SIDEBAND_ID(cpu) EVENT_ID(1, cpu)
#define USUAL_FIELDS                                                 \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

void perf_add_build_id(struct capture *c, const char *path, const char *id);
void perf_set_feature(struct capture *c, int feature, const char *text);
/* Its samples have USUAL_FIELDS too. Returns its number for EVENT_ID(). */
int perf_add_event(struct capture *c, const char *name,
		   struct perf_event_attr attr);

/* Moves every CPU's pending trace into an AUXTRACE record. */
void perf_drain(struct capture *c);
/* Replaces the records so far by one zstd stream, in pieces that split them. */
void perf_compress(struct capture *c);

void perf_save_file(struct capture *c, const char *path);
void perf_save_pipe(struct capture *c, const char *path);
/* As perf record --threads does, with the records in data.0. */
void perf_save_directory(struct capture *c, const char *path);

#endif /* CLI_PERF_FILE_H */
