// SPDX-License-Identifier: GPL-2.0-only
/* How ETM trace lies in buffers: sinks, frames, cuts, snapshots and damage. */
#include "lib/etm.h"
#include "lib/etm_sink.h"
#include "test.h"

#define DECODE "capture --symfs root "
#define ID_OF(cpu) (0x10 + 2 * (cpu))
#define LONG_ROUNDS 9000

static void use_loops(struct capture *c, uint32_t configr, bool snapshots)
{
	etm(c, .configr = ETM_CONTEXT_ID | configr, .snapshots = snapshots);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_NOP, A64_B(-2));
}

static void add_turn(struct capture *c, const struct task *task,
		     const char *atoms)
{
	etm_start(c, task, ETM_TEXT);
	etm_atoms(c, atoms);
}

TEST(etm_buffers, damage_costs_one_cpu_up_to_its_next_sync_point)
{
	struct sink_input inputs[2] = { { .id = ID_OF(0) },
					{ .id = ID_OF(1) } };

	use_loops(c, 0, false);
	add_turn(c, &ann, "E");
	etm_context(c, 1, NULL);
	etm_address(c, kernel_pc("__schedule"));
	etm_bytes(c, 0x08, 0x84, 0x87);
	etm_context(c, 0, &cyd);
	etm_address(c, ETM_TEXT);
	add_turn(c, &bob, "E");
	inputs[0].trace = take_trace(c);
	add_turn(c, &ann, "EE");
	inputs[1].trace = take_trace(c);
	sink_format(c, inputs, 2);
	sink_drain(c, 1, 5000, 0);
	capture_save(c);
	run_ok(SCRIPT DECODE "-F cpu,tid,instructions,confidence");
	expect_rows("0,101,2,exact", "0,101,,*", "0,201,3,exact",
		    "1,101,4,exact");
	expect_message("CPU 0, trace offset 0x*damaged");
	expect_no_message("CPU 1");
	run(SCRIPT DECODE "--strict");
	expect_status(1);
}

TEST(etm_buffers, barrier_is_a_gap)
{
	g_autoptr(GByteArray) before = NULL;
	struct sink_input after = { .id = ID_OF(0) };

	use_loops(c, 0, false);
	add_turn(c, &ann, "E");
	sink_format_as(c, ID_OF(0));
	before = take_trace(c);
	etm_atoms(c, "EEE");
	add_turn(c, &bob, "E");
	after.trace = take_trace(c);
	put_array(capture_trace(c), before);
	sink_barrier(c);
	sink_format(c, &after, 1);
	sink_drain(c, 0, 5000, 0);
	capture_save(c);
	run_ok(SCRIPT DECODE "-F tid,instructions");
	expect_rows("101,2", "201,3");
	expect_message("CPU 0: 1 gap");
}

TEST(etm_buffers, truncated_span_does_not_run_into_the_next)
{
	use_loops(c, 0, false);
	add_turn(c, &ann, "E");
	etm_bytes(c, 0x9d, 0x00);
	perf_span(c, 5000, &ann, ETM_UNFORMATTED | PERF_AUX_FLAG_TRUNCATED);
	add_turn(c, &bob, "E");
	perf_span(c, 9000, &bob, ETM_UNFORMATTED);
	capture_save(c);
	run_ok(SCRIPT DECODE "-F tid,instructions");
	expect_rows("101,2", "201,3");
	expect_message("TRUNCATED");
}

TEST(etm_buffers, cpu_keeps_its_order_across_buffers)
{
	use_loops(c, 0, false);
	add_turn(c, &ann, "E");
	sink_format_as(c, ID_OF(2));
	sink_drain(c, 3, 5000, 0);
	add_turn(c, &bob, "E");
	sink_format_as(c, ID_OF(2));
	sink_drain(c, 0, 9000, 0);
	capture_save(c);
	run_ok(SCRIPT DECODE "--cpu 2 -F cpu,tid");
	expect_rows("2,101", "2,201");
}

TEST(etm_buffers, one_id_on_two_sinks_among_192_sparse_cpus)
{
	etm(c, .configr = ETM_CONTEXT_ID, .cpus = 192, .cpu_step = 2);
	for (unsigned int i = 0; i < 192; i++)
		sink_connect(c, 2 * i, 1 + i % 96, i / 96);
	/* Each CPU's trace is in the buffer of its neighbour. */
	for (unsigned int i = 0; i < 192; i++) {
		etm_start(c, i < 96 ? &ann : &bob, 0x1000 + 4 * i);
		sink_format_as(c, 1 + i % 96);
		sink_drain(c, 2 * (i ^ 1), 1000 + i, 0);
	}
	capture_save(c);
	run_ok(SCRIPT "capture --strict -F cpu,tid,ip");
	for (unsigned int i = 0; i < 192; i++) {
		g_autofree char *row = g_strdup_printf(
			"\n%u,%u,%#x\n", 2 * i, i < 96 ? ann.tid : bob.tid,
			0x1000 + 4 * i);

		expect(!!strstr(last.out, row), "the row%s", row);
	}
	expect_row_count(192);
}

static void put_two_pmus(const struct capture *c, GByteArray *to)
{
	const uint64_t header[] = { 4, 2, 4, UNIT_PMU_TYPE, 2 };

	for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
		put64(to, header[i]);
	for (int pmu = 0; pmu < 2; pmu++) {
		put64(to, 0x1010101010101010);
		put64(to, 191 * pmu);
		put64(to, 3);
		put64(to, 0x410fd0c0 + 0x400 * pmu); /* MIDR */
		put64(to, UNIT_PMU_TYPE + pmu);
		put64(to, 256);
	}
}

TEST(etm_buffers, two_spe_pmus_stay_apart_too)
{
	struct unit unit = spe_unit;

	unit.put_info = put_two_pmus;
	c->unit = &unit;
	spe(c, .time = 2000, .context_el1 = &bob);
	sink_drain(c, 191, 5000, 0);
	spe(c, .time = 1000, .context_el1 = &ann);
	sink_drain(c, 0, 5000, 0);
	capture_save(c);
	run_ok(SCRIPT "capture --strict -F cpu,tid,time_ns");
	expect_rows("0,101,1000", "191,201,2000");
}

TEST(etm_buffers, overlapping_snapshots_count_once)
{
	g_autoptr(GByteArray) ring = NULL;

	use_loops(c, 0, true);
	add_turn(c, &ann, "EEEEE");
	add_turn(c, &ann, "EEE");
	add_turn(c, &bob, "EEEEEEE");
	ring = take_trace(c);
	/* Both begin inside an address; the first ends among the last atoms. */
	put(capture_trace(c), ring->data + 24, ring->len - 24 - 4);
	sink_drain(c, 0, 5000, ETM_UNFORMATTED | PERF_AUX_FLAG_OVERWRITE);
	put(capture_trace(c), ring->data + 26, ring->len - 26);
	sink_drain(c, 0, 9000, ETM_UNFORMATTED | PERF_AUX_FLAG_OVERWRITE);
	capture_save(c);
	run_ok(SCRIPT DECODE "-F tid,instructions");
	expect_rows("101,6", "201,21");
}

/* Each round has 10 branches and 100 cycles, some ahead of its address. */
static void add_long_run(struct capture *c, const struct task *task)
{
	etm_start(c, task, ETM_TEXT);
	for (int round = 0; round < LONG_ROUNDS; round++) {
		etm_sync(c);
		etm_atoms(c, "EE");
		etm_cycles(c, 15);
		etm_context(c, 0, task);
		etm_address(c, ETM_TEXT);
		etm_atoms(c, "EEE");
		etm_time(c, 1000 + 100 * round);
		etm_atoms(c, "EEE");
		etm_cycles(c, 60);
		etm_atoms(c, "EE");
		etm_cycles(c, 25);
		for (int i = 0; i < round % 23; i++)
			etm_bytes(c, 0x70);
	}
}

static void expect_same_for_any_jobs(void)
{
	run_ok(SCRIPT DECODE "--strict -j1 >one");
	run_ok(SCRIPT DECODE "--strict -j3 | cmp - one");
}

TEST(etm_buffers, cuts_in_a_long_raw_span_lose_nothing)
{
	use_loops(c, ETM_STAMPS | ETM_CYCLES, false);
	add_long_run(c, &ann);
	sink_drain(c, 0, 2000000, ETM_UNFORMATTED);
	capture_save(c);
	expect_same_for_any_jobs();
	run_ok(REPORT DECODE);
	keep_columns("tid,instructions,cycles");
	expect_rows("101,180000,900000");
}

/* Each chunk needs a task's code before it has come to a stamp. */
TEST(etm_buffers, cuts_lose_nothing_without_context_ids)
{
	etm(c, .configr = ETM_STAMPS | ETM_CYCLES);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	mark_start(c, 10, &bob);
	mark_switch(c, 100, 200, &bob, &ann);
	mark_stop(c, 2000000, &ann);
	etm_sync(c);
	etm_time(c, 900);
	add_long_run(c, &ann);
	sink_drain(c, 0, 2000000, ETM_UNFORMATTED);
	capture_save(c);
	run_ok(REPORT DECODE);
	keep_columns("tid,instructions,cycles");
	expect_rows("101,180000,900000");
}

/*
 * Only the stamp before each sync point tells whose turn it is. The one after it is
 * so near the switch that it could be the next task's.
 */
TEST(etm_buffers, cuts_keep_what_earlier_stamps_show)
{
	const struct task *tasks[] = { &ann, &bob };
	uint64_t time = 2000;

	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_B(-1));
	mark_start(c, 10, &ann);
	etm_sync(c);
	for (int turn = 0; turn < LONG_ROUNDS; turn++, time += 2000) {
		etm_bytes(c, 0x04); /* Trace On */
		etm_context(c, 0, NULL);
		etm_address(c, ETM_TEXT);
		etm_time(c, time + 1000);
		etm_atoms(c, "EE");
		etm_time(c, time + 1100);
		etm_sync(c);
		etm_context(c, 0, NULL);
		etm_address(c, ETM_TEXT);
		etm_time(c, time + 1900);
		etm_exception(c, ETM_TEXT + 4);
		mark_switch(c, time + 2000, time + 2010, tasks[turn % 2],
			    tasks[(turn + 1) % 2]);
	}
	mark_stop(c, time + 2000, &ann);
	sink_drain(c, 0, time, ETM_UNFORMATTED);
	capture_save(c);
	run_ok(REPORT DECODE "--exact-only");
	keep_columns("tid,instructions");
	expect_rows("101,22500", "201,22500");
}

TEST(etm_buffers, cuts_in_a_long_shared_span_lose_nothing)
{
	struct sink_input inputs[2] = { { .id = ID_OF(0) },
					{ .id = ID_OF(1) } };

	use_loops(c, ETM_STAMPS | ETM_CYCLES, false);
	add_long_run(c, &ann);
	inputs[0].trace = take_trace(c);
	add_long_run(c, &bob);
	inputs[1].trace = take_trace(c);
	sink_format(c, inputs, 2);
	sink_drain(c, 0, 2000000, 0);
	capture_save(c);
	expect_same_for_any_jobs();
	run_ok(REPORT DECODE);
	keep_columns("tid,instructions,cycles");
	expect_rows("201,270000,900000", "101,180000,900000");
}

TEST(etm_buffers, raw_frames_give_the_chosen_id)
{
	struct sink_input inputs[2] = { { .id = 0x21 }, { .id = 0x22 } };

	etm(c, .configr = ETM_VMID);
	add_turn(c, &ann, "E");
	inputs[0].trace = take_trace(c);
	add_turn(c, &bob, "E");
	inputs[1].trace = take_trace(c);
	sink_format(c, inputs, 2);
	save_array("raw", capture_trace(c));
	run_ok(SCRIPT
	       "--aux etm:3=raw --aux-config formatted=1 --aux-config trace_id=0x22 --strict -F cpu,tid");
	expect_rows("3,201");
}
