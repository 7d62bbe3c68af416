/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts a capture into units of work. The cuts do not depend on -j. */
#ifndef TMK_SESSION_PLAN_H
#define TMK_SESSION_PLAN_H

#include "capture/capture.h"
#include "model/filter.h"

struct tmk_work {
	/* Either a segment of SAMPLE records, or a chunk of one stream. */
	const struct tmk_perf_segment *samples;
	const struct tmk_stream *stream;
	u64 position;
	u64 before; /* as in struct tmk_chunk */
	u64 after;
	u64 drained; /* when perf had taken it from the unit, or 0 */
	u32 size;
	u32 overlap;
	bool continues;
	bool stamps_are_usable;
};

/*
 * Adds struct tmk_work to @plan, in the order of the output. Without @clock_holds,
 * no stamp of the trace is used.
 */
int tmk_plan(const struct tmk_capture *capture, const struct tmk_filter *filter,
	     bool clock_holds, GArray *plan, struct tmk_notes *notes,
	     struct tmk_error *err);

/*
 * Adds short pieces of @stream to @plan: around the ends of @places spans, and at
 * as many places spread over its bytes. It adds none if there are no usable stamps.
 */
int tmk_plan_pieces(const struct tmk_stream *stream, u32 places, GArray *plan,
		    struct tmk_notes *notes, struct tmk_error *err);

/*
 * Where in @plan each item begins that one thread must take whole, and where
 * the last ends, as u32. With @by_stream, that is all the trace of a CPU.
 */
GArray *tmk_plan_items(const GArray *plan, bool by_stream);

#endif /* TMK_SESSION_PLAN_H */
