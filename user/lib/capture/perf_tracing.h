/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf.data's tracepoints as evidence of switches, wake-ups and interrupts. */
#ifndef TMK_CAPTURE_PERF_TRACING_H
#define TMK_CAPTURE_PERF_TRACING_H

#include "capture/perf_threads.h"

/* A CPU's first sample and the task that ran before it, or its last and the task after. */
struct tmk_tracing_edge {
	u64 time;
	u32 tid;
};

struct tmk_tracing_cpu {
	struct tmk_tracing_edge first;
	struct tmk_tracing_edge last;
};

struct tmk_perf_tracing {
	struct tmk_formats *formats;
	/* The sideband gets this if perf wrote no switch records. */
	struct tmk_switch_log switches;
	GArray *cpus; /* struct tmk_tracing_cpu */
	struct tmk_perf_threads threads;
	bool has_idle; /* a sample was taken in the idle task */
	bool misses_switches; /* any number may be missing between two samples */
};

/* Only the first tracing data of a file counts. It describes the events so far. */
void tmk_perf_add_tracing_data(struct tmk_perf_file *perf,
			       struct tmk_cursor data);
void tmk_perf_tracing_destroy(struct tmk_perf_tracing *tracing);

/* During the scan. The sample's event has a tracepoint. */
void tmk_perf_locate_tracepoint(struct tmk_perf_file *perf,
				const struct tmk_perf_sample *sample,
				struct tmk_log_range record);
void tmk_perf_locate_loss(struct tmk_perf_file *perf, int cpu,
			  const struct tmk_sched_event *loss,
			  struct tmk_log_range record);

/* Lists the sched_stat_runtime samples that one CPU wrote for the task of another. */
void tmk_perf_find_remote_accounts(struct tmk_perf_file *perf);

/* Each is a tmk_perf_add_fn for the tracepoints that are marked as used. */
void tmk_perf_add_switch_sample(const struct tmk_perf_file *perf,
				struct tmk_perf_record *record, int cpu,
				GArray *events);
void tmk_perf_add_activity(const struct tmk_perf_file *perf,
			   struct tmk_perf_record *record, int cpu,
			   GArray *events);

/*
 * After tmk_perf_describe_switches(): decides which tracepoints are complete,
 * and tells the sideband. @has_trace is whether a trace unit recorded too.
 */
void tmk_perf_choose_tracepoints(struct tmk_perf_file *perf, bool has_trace);

#endif
