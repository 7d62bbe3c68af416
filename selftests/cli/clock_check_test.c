// SPDX-License-Identifier: GPL-2.0-only
/* A capture that contradicts its own clock loses time as evidence. */
#include "lib/pt_program.h"
#include "test.h"

#define MS 1000000L
#define TURNS 40

/* ann and @other take turns of 1 ms, and the unit's clock is @offset ahead. */
static void take_turns(struct capture *c, const struct task *other, long offset,
		       bool with_spans)
{
	mark_start(c, MS, &ann);
	for (long turn = 0; turn < TURNS; turn++) {
		const struct task *task = turn % 2 ? other : &ann;
		long begin = (10 + turn) * MS, end = begin + MS;

		for (long time = begin + 1000;
		     task != &idle && time < end - 1000; time += 400)
			spe(c, .time = time + offset);
		mark_switch(c, end - 100, end, task, turn % 2 ? &ann : other);
		if (with_spans && turn % (TURNS / 2) == TURNS / 2 - 1)
			perf_span(c, end, task, 0);
	}
	mark_stop(c, 100 * MS, &ann);
	capture_save(c);
}

static void expect_all(const char *options, const char *confidence)
{
	run_ok(SCRIPT "capture -F confidence %s >rows; uniq rows", options);
	expect_rows(confidence);
}

static void expect_no_time(const char *sign)
{
	expect_all("-j1", "unknown");
	expect_message(sign);
	expect_all("-j3", "unknown");
	/* No row in this window shows the fault. */
	run(SCRIPT "capture -F confidence --time 0.015,0.016 | grep -c exact");
	expect_output("0\n");
	expect_message(sign);
}

TEST(clock_check, true_clock_is_kept)
{
	take_turns(c, &idle, 0, true);
	expect_all("--strict", "exact");
}

TEST(clock_check, stamps_after_their_aux_record)
{
	take_turns(c, &bob, 3 * MS, true);
	expect_no_time("not on the kernel's clock*ns outside");
}

TEST(clock_check, stamps_before_the_aux_record_before)
{
	take_turns(c, &bob, -3 * MS, true);
	expect_no_time("not on the kernel's clock*ns outside");
}

TEST(clock_check, user_code_under_the_idle_task)
{
	take_turns(c, &idle, 3 * MS, false);
	expect_no_time("not on the kernel's clock*no task can have run it");
}

TEST(clock_check, user_code_inside_switches)
{
	mark_start(c, 100, &ann);
	for (int turn = 1; turn <= 8; turn++) {
		mark_switch(c, turn * 2000, turn * 2000 + 1000,
			    turn % 2 ? &ann : &bob, turn % 2 ? &bob : &ann);
		sample(c, turn * 2000 + 500, NULL, nobody());
		sample(c, turn * 2000 + 1500, NULL, nobody());
	}
	mark_stop(c, 20000, &ann);
	expect_owners(c);
}

TEST(clock_check, one_sample_under_the_idle_task_is_contested_alone)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 2100, &ann, &idle);
	mark_stop(c, 9000, &idle);
	spe(c, .time = 1000);
	spe(c, .time = 3000, .pc = kernel_pc("vfs_read"));
	spe(c, .time = 4000);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,confidence");
	expect_rows("101,exact", "0,exact", "0,ambiguous");
	expect_message("contradicts itself in 1 rows");
}

#ifdef TMK_HAVE_LIBIPT
/* The first stretch ran under ann, but its stamps lie in bob's run. */
TEST(clock_check, pt_keeps_its_aux_records_as_bounds)
{
	program_load(c, &pt_unit);
	mark_start(c, MS, &ann);
	mark_switch(c, 5 * MS, 5 * MS + 100, &ann, &bob);
	mark_stop(c, 20 * MS, &bob);
	for (long time = 7 * MS; time <= 12 * MS; time += 5 * MS) {
		pt_sync_at(c, time, program_address("main"));
		program_laps(c, 2);
		pt_at(c, program_address("main"));
		pt_disable(c);
		pt_time(c, time + 1000);
	}
	perf_span(c, 10 * MS, &bob, 0);
	capture_save(c);
	run_ok(SCRIPT DECODE_OPTIONS "-F confidence | grep -c exact || true");
	expect_output("0\n");
	expect_message("not on the kernel's clock");
}
#endif
