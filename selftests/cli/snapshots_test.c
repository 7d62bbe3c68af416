// SPDX-License-Identifier: GPL-2.0-only
/* Gaps in the trace of perf's snapshot mode. */
#include "lib/etm.h"
#include "lib/etm_sink.h"
#include "test.h"

#define RECORD_AUXTRACE_ERROR 72
#define RING 4096

/* In snapshot mode, an AUX record has the offset of its span's end. */
static void end_span(struct capture *c, uint64_t offset, uint64_t flags)
{
	GByteArray *body = g_byte_array_new();

	put64(body, offset);
	put64(body, 1);
	put64(body, flags | PERF_AUX_FLAG_OVERWRITE);
	perf_add(c, PERF_RECORD_AUX, 0, 5000, &ann, body);
}

/* The atoms after the wrap are bob's, whose context packet was lost. */
static void expect_gap_at_wrap(struct capture *c, bool snapshots)
{
	uint64_t flags = ETM_UNFORMATTED | PERF_AUX_FLAG_COLLISION;

	etm(c, .configr = ETM_CONTEXT_ID, .snapshots = snapshots);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_NOP, A64_B(-2));
	c->cpus[0].written = 5 * RING - 8;
	c->cpus[0].spanned = c->cpus[0].written;
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "E");
	if (snapshots)
		end_span(c, c->cpus[0].written + capture_trace(c)->len, flags);
	else
		perf_span(c, 5000, &ann, flags);
	etm_atoms(c, "EEEE");
	etm_start(c, &bob, ETM_TEXT);
	etm_atoms(c, "E");
	if (!snapshots)
		perf_span(c, 9000, &bob, ETM_UNFORMATTED);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F tid,instructions");
	expect_rows("101,2", "201,3");
	expect_message("loss on CPU 0: 1 *TRBE wrapped");
}

TEST(snapshots, flow_ends_where_trbe_wrapped)
{
	expect_gap_at_wrap(c, true);
}

TEST(snapshots, flow_ends_there_in_a_full_recording_too)
{
	expect_gap_at_wrap(c, false);
}

/* The snapshot is the whole ring, and the cut lies after the ring's end. */
TEST(snapshots, cut_spe_record_does_not_join_the_next)
{
	c->cpus[0].written = RING - 8;
	spe(c, .time = 1000, .pc = 0x1000);
	spe(c, .time = 2000, .pc = 0x2000);
	g_byte_array_set_size(capture_trace(c), capture_trace(c)->len - 5);
	end_span(c, capture_trace(c)->len - 8,
		 PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	spe(c, .time = 3000, .pc = 0x3000);
	put_zeros(capture_trace(c), RING - capture_trace(c)->len);
	capture_save(c);
	run_ok(SCRIPT "capture -F ip,time_ns");
	expect_rows("0x1000,1000", "0x3000,3000");
	expect_message("TRUNCATED");
}

static void add_error(struct capture *c, uint32_t code, const char *text)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put32(body, 1);
	put32(body, code);
	put32(body, 2); /* the CPU */
	put_zeros(body, 28);
	put(body, text, strlen(text));
	put_zeros(body, 64 - strlen(text));
	perf_put_record(c->records, RECORD_AUXTRACE_ERROR, 0, body);
}

TEST(snapshots, gap_that_the_flight_recorder_saw_is_a_loss)
{
	spe(c, .time = 1000, .pc = 0x1000);
	add_error(c, 1000, "gap of up to 7 ms");
	add_error(c, 5, "one of perf's own");
	capture_save(c);
	run(SCRIPT "capture --strict");
	expect_status(1);
	expect_message("loss on CPU 2: 1 gap of up to 7 ms");
	expect_no_message("perf's own");
}
