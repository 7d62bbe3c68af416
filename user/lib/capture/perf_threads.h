/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads that tracepoints name. Those give tids of the first pid namespace
 * and no pids, while perf's own records have the ids of perf's namespace.
 */
#ifndef TMK_CAPTURE_PERF_THREADS_H
#define TMK_CAPTURE_PERF_THREADS_H

#include "capture/perf_tracepoint.h"

struct tmk_perf_threads {
	GHashTable *by_tid;
	bool is_in_namespace;
	bool reuses_tids; /* one tracepoint tid matched several of perf's */
};

void tmk_perf_threads_init(struct tmk_perf_threads *threads);
void tmk_perf_threads_deinit(struct tmk_perf_threads *threads);

void tmk_perf_threads_see(struct tmk_perf_threads *threads,
			  struct tmk_sideband *sideband,
			  const struct tmk_perf_sample *sample,
			  const struct tmk_tracepoint_sample *seen);

/* The rest is for after the scan. */

/* The ids under which perf knows that task. Either may be TMK_NO_ID. */
struct tmk_ids
tmk_perf_threads_translate(const struct tmk_perf_threads *threads,
			   struct tmk_ids ids);

/* The first name that a tracepoint gave it, or NULL. */
const char *tmk_perf_threads_comm(const struct tmk_perf_threads *threads,
				  u32 tid);

/* Whether some thread got a CPU, and yet no sample was taken in it. */
bool tmk_perf_threads_may_hide(const struct tmk_perf_threads *threads);

/* Names the tasks that perf did not find in /proc. */
void tmk_perf_threads_name(struct tmk_perf_threads *threads,
			   struct tmk_sideband *sideband);

#endif
