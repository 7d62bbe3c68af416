/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trace of perf's latest snapshots, with every byte once. A snapshot may hold
 * only what is new since the last one, or repeat it, so a capture needs them all.
 * Times are stamps, and a record's age is that of its arrival.
 */
#ifndef TMK_FLIGHT_RECENT_TRACE_H
#define TMK_FLIGHT_RECENT_TRACE_H

#include "model/event.h"
#include "util/cursor.h"

/* What a capture should hold. It may go on after @until. */
struct tmk_window {
	u64 from;
	u64 until;
	u64 counter_hz;
};

/* Rounded up. */
static inline u64 tmk_window_ms(const struct tmk_window *window, u64 counts)
{
	return (__uint128_t)tmk_minus(counts, 1) * 1000 / window->counter_hz +
	       1;
}

struct tmk_recent_trace;

struct tmk_recent_trace *tmk_recent_trace_create(enum tmk_source_id source);
void tmk_recent_trace_destroy(struct tmk_recent_trace *trace);

/* @record is a whole AUXTRACE record, with its trace. */
void tmk_recent_trace_add(struct tmk_recent_trace *trace,
			  struct tmk_cursor record, u64 now);

/* An AUX record said that the buffer of @cpu is filled up to the offset @end. */
void tmk_recent_trace_add_span(struct tmk_recent_trace *trace, u32 cpu, u64 end,
			       u64 now);

/* The unit may not have traced between these. */
void tmk_recent_trace_add_pause(struct tmk_recent_trace *trace, u64 begin,
				u64 end);

/* No capture will begin before @horizon. */
void tmk_recent_trace_forget(struct tmk_recent_trace *trace, u64 horizon);

/* Appends the records for @window's trace, and for each gap in it. */
void tmk_recent_trace_put(const struct tmk_recent_trace *trace,
			  const struct tmk_window *window, GString *to);

/*
 * Appends a record that reports as a loss what @window has of the time from @begin
 * to @end, if anything. @cause completes "gap of up to 5 ms".
 */
void tmk_put_gap(GString *to, const struct tmk_window *window, int cpu,
		 u64 begin, u64 end, const char *cause);

#endif
