/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_RECORD_PERF_RECORD_H
#define TMK_RECORD_PERF_RECORD_H

#include "record/recorder.h"

/*
 * Runs 'perf record' into @dir, and gives the status of its command. @group is
 * the counters to read at each switch, or NULL.
 */
int tmk_perf_record(const struct tmk_record_options *options, const char *group,
		    int dir, int *status, struct tmk_error *err);

/* Whether perf will run a trace unit: SPE, ETM or PT. */
bool tmk_perf_has_trace(const struct tmk_record_options *options);

/* The caller frees it. @group, the option @control and @command may each be NULL. */
char **tmk_perf_command_line(const struct tmk_record_options *options,
			     const char *group, const char *output,
			     const char *control, char **command);

#endif /* TMK_RECORD_PERF_RECORD_H */
