/* SPDX-License-Identifier: GPL-2.0-only */
/* What an output may know of the recording, besides its rows. */
#ifndef TMK_MODEL_RECORDING_H
#define TMK_MODEL_RECORDING_H

#include "model/filter.h"
#include "model/history.h"
#include "model/original.h"
#include "model/spaces.h"
#include "model/tasks.h"
#include "model/trace.h"

/* One task's time on a CPU, or a gap in what is known of that. */
struct tmk_run {
	const struct tmk_task *task; /* NULL in a gap */
	int cpu;
	u64 begin;
	u64 end;
	bool begins_with_switch;
	bool was_preempted; /* at its end, as far as the records tell */
};

typedef void (*tmk_run_fn)(void *data, const struct tmk_run *run);

struct tmk_recording {
	const char *path; /* may be NULL */
	const struct tmk_sideband *sideband;
	const struct tmk_tasks *tasks;
	const struct tmk_spaces *spaces;
	const struct tmk_spaces *data_spaces;
	const struct tmk_filter *filter;
	struct tmk_notes *notes;
	const GPtrArray *streams;
	const GPtrArray *events; /* the names that rows can have */
	const struct tmk_original *original; /* NULL without a perf.data */
	/* With TMK_WANTS_TOTALS: of the rows of PT and ETM. */
	u64 instructions;
	u64 addresses; /* where the code is missing */
	struct tmk_history_reach reach;
	bool follows_tasks; /* perf recorded certain tasks, and not whole CPUs */

	/* Calls @fn for each run on @cpu, in order of time. */
	void (*walk_runs)(const struct tmk_recording *recording, int cpu,
			  tmk_run_fn fn, void *data);
	/* Tells of all CPUs at once, as far as the filter wants. */
	void (*tell_history)(const struct tmk_recording *recording,
			     const struct tmk_listener *listener);
	const void *source; /* for those functions */
};

#endif
