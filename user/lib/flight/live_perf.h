/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf record` in snapshot mode, writing to a pipe and taking commands from another. */
#ifndef TMK_FLIGHT_LIVE_PERF_H
#define TMK_FLIGHT_LIVE_PERF_H

#include "flight/recent_perf.h"
#include "record/child.h"
#include "record/recorder.h"

struct tmk_live_perf {
	struct tmk_recent_perf *recent;
	char **argv;
	struct tmk_child_fds fds;
	int data; /* these three are our ends, or -1 */
	int commands;
	int acks;
	unsigned int unanswered;
};

/* Prepares @argv and @fds for tmk_child_run(). Call tmk_live_perf_deinit() also if this fails. */
int tmk_live_perf_init(struct tmk_live_perf *perf,
		       const struct tmk_record_options *options,
		       struct tmk_error *err);
void tmk_live_perf_deinit(struct tmk_live_perf *perf);

/* Takes what perf has written. It does not wait. */
void tmk_live_perf_read(struct tmk_live_perf *perf);

/* Asks perf to pass on what the kernel has for it. It does not wait. */
void tmk_live_perf_nudge(struct tmk_live_perf *perf);

/* Returns once the trace has come, or @ended is readable. */
void tmk_live_perf_snapshot(struct tmk_live_perf *perf, int ended);

#endif
