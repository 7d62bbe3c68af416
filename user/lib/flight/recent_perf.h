/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is worth keeping of the pipe that perf writes: its header, the mappings of
 * live processes, and the latest of the rest. A record's age is that of its arrival,
 * as a stamp.
 */
#ifndef TMK_FLIGHT_RECENT_PERF_H
#define TMK_FLIGHT_RECENT_PERF_H

#include "flight/recent_trace.h"
#include "util/error.h"
#include "util/types.h"

struct tmk_recent_perf;

struct tmk_recent_perf *tmk_recent_perf_create(void);
void tmk_recent_perf_destroy(struct tmk_recent_perf *recent);

/* Takes the next bytes of the pipe, in pieces of any size. */
void tmk_recent_perf_add(struct tmk_recent_perf *recent, const void *bytes,
			 size_t size, u64 now);

bool tmk_recent_perf_has_events(const struct tmk_recent_perf *recent);

/* What the records have told of the trace. Whoever acts on it clears it. */
struct tmk_trace_news {
	u64 stopped; /* when a unit lost data, after which it stays off; or 0 */
	bool has_spans;
	u64 snapshots; /* one for each buffer that had trace */
};

struct tmk_trace_news *tmk_recent_perf_news(struct tmk_recent_perf *recent);

/* The trace may have been stopped between these stamps. */
void tmk_recent_perf_add_pause(struct tmk_recent_perf *recent, u64 begin,
			       u64 end);

/*
 * No capture will begin before @horizon. Two records that arrived more than @apart
 * from each other were written in that order.
 */
void tmk_recent_perf_forget(struct tmk_recent_perf *recent, u64 horizon,
			    u64 apart, u64 now);

/* Writes a perf.data of @window, for the processes in @pids. It adds the trace to the records in @rest. */
int tmk_recent_perf_write(const struct tmk_recent_perf *recent,
			  const struct tmk_window *window, GHashTable *pids,
			  GString *rest, int fd, struct tmk_error *err);

#endif
