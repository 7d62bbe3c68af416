/* SPDX-License-Identifier: GPL-2.0-only */
/* The sections of a plain perf.data file, to be changed and written again. */
#ifndef LAB_PERF_FILE_H
#define LAB_PERF_FILE_H

#include <linux/perf_event.h>

#include "selftests/encode/perf_file.h"
#include "tools/util.h"

void perf_file_read(struct perf_file *file, const char *path);
/* Moves the first event to a new PMU, and names both. */
void perf_file_adopt(struct perf_file *file, const char *pmu,
		     const char *event);

#endif /* LAB_PERF_FILE_H */
