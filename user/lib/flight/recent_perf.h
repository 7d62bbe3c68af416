/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is worth keeping of the pipe that perf writes: its header, the mappings of
 * live processes, and the latest of the rest. A record's age is that of its arrival,
 * as a stamp.
 */
#ifndef TMK_FLIGHT_RECENT_PERF_H
#define TMK_FLIGHT_RECENT_PERF_H

#include "util/error.h"
#include "util/types.h"

struct tmk_recent_perf;

struct tmk_recent_perf *tmk_recent_perf_create(void);
void tmk_recent_perf_destroy(struct tmk_recent_perf *recent);

/* Takes the next bytes of the pipe, in pieces of any size. */
void tmk_recent_perf_add(struct tmk_recent_perf *recent, const void *bytes,
			 size_t size, u64 now);

bool tmk_recent_perf_has_events(const struct tmk_recent_perf *recent);

/* No capture will begin before @horizon. Records that came @apart from each other did so in order. */
void tmk_recent_perf_forget(struct tmk_recent_perf *recent, u64 horizon,
			    u64 apart, u64 now);

/* Writes a perf.data of what came from @from on, for the processes in @pids. Drops the trace. */
int tmk_recent_perf_write(struct tmk_recent_perf *recent, u64 from,
			  GHashTable *pids, int fd, struct tmk_error *err);

#endif
