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
	GByteArray *buffer; /* as large as the pipe of data */
	unsigned int unanswered;
	bool has_trace;
	bool traces_cpus;
	bool has_ended;
	bool is_stuck; /* it missed a deadline, and still owes the answers */

	/* These are stamps. The first two are 0 unless a request is open. */
	u64 paused; /* when the trace may have stopped */
	u64 asked;
	u64 whole_until; /* perf has passed on all that came before */
	u64 next_restart;
};

/*
 * Prepares @argv and @fds for tmk_child_run(), or refuses a perf that is too old.
 * Call tmk_live_perf_deinit() also if this fails.
 */
int tmk_live_perf_init(struct tmk_live_perf *perf,
		       const struct tmk_record_options *options,
		       struct tmk_error *err);
void tmk_live_perf_deinit(struct tmk_live_perf *perf);

/* Takes what perf has written, and restarts a unit that has stopped. It does not wait. */
void tmk_live_perf_read(struct tmk_live_perf *perf);

/* Asks perf to pass on what the kernel has for it. It does not wait. */
void tmk_live_perf_nudge(struct tmk_live_perf *perf);

/*
 * Returns once the trace up to the stamp @until has come, @ended is readable, or
 * perf has been silent for too long.
 */
void tmk_live_perf_snapshot(struct tmk_live_perf *perf, u64 until, int ended);

/* Appends a record that reports the loss, if perf has not passed on all of @window. */
void tmk_live_perf_put_gap(const struct tmk_live_perf *perf,
			   const struct tmk_window *window, GString *to);

#endif
