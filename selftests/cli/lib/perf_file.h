/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of perf.data. Each holds the records that were added so far. */
#ifndef CLI_PERF_FILE_H
#define CLI_PERF_FILE_H

#include "capture.h"

#define UNIT_PMU_TYPE 9

/* Each CPU has an id for the trace event, and one for the sideband's. */
#define TRACE_ID(cpu) (0x100 + (cpu))
#define SIDEBAND_ID(cpu) (0x200 + (cpu))

void perf_put_record(GByteArray *to, uint32_t type, uint16_t misc,
		     const GByteArray *body);
void perf_add_build_id(struct capture *c, const char *path, const char *id);
/* Moves every CPU's pending trace into an AUXTRACE record. */
void perf_drain(struct capture *c);
/* Replaces the records so far by one zstd stream, in pieces that split them. */
void perf_compress(struct capture *c);

void perf_save_file(struct capture *c, const char *path);
void perf_save_pipe(struct capture *c, const char *path);
/* As perf record --threads does, with the records in data.0. */
void perf_save_directory(struct capture *c, const char *path);

#endif /* CLI_PERF_FILE_H */
