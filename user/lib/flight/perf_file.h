/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the records of perf's pipe into an ordinary perf.data. perf 6.1 cannot
 * read trace from a pipe that was saved as a file.
 */
#ifndef TMK_FLIGHT_PERF_FILE_H
#define TMK_FLIGHT_PERF_FILE_H

#include <linux/perf_event.h>

#include "util/cursor.h"
#include "util/error.h"

/* Of the first record in @pipe, with the bytes that follow some kinds. */
u64 tmk_pipe_record_size(struct tmk_cursor pipe,
			 struct perf_event_header *header);

/* Both hold whole records. The events and features are among those of @first. */
int tmk_write_perf_file(int fd, const GString *first, GString *rest,
			struct tmk_error *err);

#endif
