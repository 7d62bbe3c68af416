/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a capture: markers from the module, and the trace from stock perf. */
#ifndef TMK_RECORD_RECORDER_H
#define TMK_RECORD_RECORDER_H

#include "util/error.h"

/* Lists end with NULL, and are NULL when empty. */
struct tmk_record_options {
	const char *directory;
	u64 ring_size;
	bool kernel_text;
	char **command;

	const char *perf; /* NULL for markers only */
	char **events;
	char **counts; /* each a list of events to count */
	char **perf_options;
	const char *pids;
	const char *cpus;
	bool all_cpus;
	bool switch_events;
	u64 period; /* of the default event, or 0 */
	u32 start_flags; /* TMK_START_* */

	/* Called with each capture that holds a perf.data, once it is whole. */
	void (*finish)(int dir);
	/* Told of each thing that makes the capture worth less. */
	void (*warn)(const char *fmt, ...) __printf(1, 2);
};

struct tmk_record_result {
	int status; /* of the command, as a shell would give it */
	u64 switches;
};

/* Records until the command ends or a signal asks to stop. */
int tmk_record(const struct tmk_record_options *options,
	       struct tmk_record_result *result, struct tmk_error *err);

#endif /* TMK_RECORD_RECORDER_H */
