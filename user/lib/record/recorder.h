/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a capture: markers from the module or BPF, and the trace from stock perf. */
#ifndef TMK_RECORD_RECORDER_H
#define TMK_RECORD_RECORDER_H

#include "record/rings.h"

/* Where switches come from, the best first. */
enum tmk_way {
	TMK_WAY_BEST,
	TMK_WAY_MODULE,
	TMK_WAY_BPF,
	TMK_WAY_PERF,
};

/* Lists end with NULL, and are NULL when empty. */
struct tmk_record_options {
	const char *directory;
	enum tmk_way way;
	/* A flag that TMK_WAY_PERF cannot serve, or NULL. */
	const char *needs_markers;
	u64 ring_size;
	bool kernel_text;
	char **command;

	const char *perf; /* NULL for markers only */
	char **events;
	char **counts; /* each a list of events to count */
	const char *call_graph; /* as perf's --call-graph, or NULL */
	char **perf_options;
	const char *pids;
	const char *cpus;
	bool all_cpus;
	bool switch_events;
	bool uses_raw_clock; /* see raw_clock.h */
	u64 period; /* of the default event, or 0 */
	u32 timer_hz; /* without a trace unit or a period */
	u32 start_flags; /* TMK_START_* */

	/* Called with each capture that holds a perf.data, once it is whole. */
	void (*finish)(int dir);
	/* Told of each thing that makes the capture worth less. */
	void (*warn)(const char *fmt, ...) __printf(1, 2);
};

struct tmk_record_result {
	int status; /* of the command, as a shell would give it */
	u64 switches;
	u64 lost_switches;
};

/* Records until the command ends or a signal asks to stop. */
int tmk_record(struct tmk_record_options *options,
	       struct tmk_record_result *result, struct tmk_error *err);

/*
 * Checks what it can, starts the markers, and fits @options to the machine. The
 * caller destroys @rings, which is NULL for TMK_WAY_PERF.
 */
int tmk_record_prepare(struct tmk_record_options *options,
		       struct tmk_rings **rings, struct tmk_error *err);

/*
 * The kernel patches perf's hooks into the scheduler for the first event that
 * needs them. No record tells of that, so they go in before the code is copied.
 * Returns a descriptor that keeps them there, or -1.
 */
int tmk_record_hold_perf_hooks(const struct tmk_record_options *options);

/* Adds the number of markers to @result, and warns of losses. */
int tmk_record_count(const struct tmk_record_options *options,
		     struct tmk_rings *rings, struct tmk_record_result *result,
		     struct tmk_error *err);

#endif /* TMK_RECORD_RECORDER_H */
