/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns CLOCK_MONOTONIC, the only fine clock that BPF can read, into stamps of the
 * counter. NTP keeps changing that clock's rate, so a thread reads both every few
 * milliseconds, and a time is interpolated between the readings around it.
 */
#ifndef TMK_RECORD_TIMEBASE_H
#define TMK_RECORD_TIMEBASE_H

#include "util/types.h"

#define TMK_SLOPE_SHIFT 32

struct tmk_timebase;

/* The line between two readings. One that is all zero holds no time. */
struct tmk_clock_line {
	u64 from_ns;
	u64 length_ns;
	u64 from_stamp;
	u64 slope;
	u64 error; /* in counts, either way */
};

struct tmk_timebase *tmk_timebase_create(void);
void tmk_timebase_destroy(struct tmk_timebase *timebase);

/* The line that holds @ns, which must not lie in the future. Any thread may ask. */
struct tmk_clock_line tmk_timebase_line(struct tmk_timebase *timebase, u64 ns);

/* The caller keeps @line from one call to the next, which saves most look-ups. */
static inline u64 tmk_timebase_stamp(struct tmk_timebase *timebase,
				     struct tmk_clock_line *line, u64 ns)
{
	if (ns - line->from_ns >= line->length_ns)
		*line = tmk_timebase_line(timebase, ns);
	return line->from_stamp +
	       (u64)((__uint128_t)(ns - line->from_ns) * line->slope >>
		     TMK_SLOPE_SHIFT);
}

#endif
