// SPDX-License-Identifier: GPL-2.0-only
/* Every cycle of an Intel PT trace is counted once, wherever the PSBs fall. */
#include "lib/pt_program.h"
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

#define LONG_TRACE_LAPS 60000

static void begin(struct capture *c)
{
	program_load(c, &pt_cycles_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
}

static void counted_bits(struct capture *c, uint64_t cycles, const char *bits)
{
	pt_cycles(c, cycles);
	pt_bits(c, bits);
}

static void counted_branch(struct capture *c, uint64_t cycles, uint64_t ip)
{
	pt_cycles(c, cycles);
	pt_branch(c, ip);
}

TEST(pt_cycles, add_up_over_a_sync_point_a_switch_and_a_pause)
{
	begin(c);
	pt_enable(c, program_address("main"));
	counted_bits(c, 1000, "10");
	pt_cycles(c, 400);
	pt_sync_at(c, 1400, program_address("main") + MAIN_SYSCALL);
	counted_branch(c, 600, kernel_address("schedule"));
	/* Five instructions before the switch, and two after. */
	mark_switch(c, 2000, 2050, &ann, &idle);
	counted_bits(c, 700, "1");
	pt_cycles(c, 300);
	pt_disable(c);
	pt_cycles(c, 2500);
	pt_tick(c, 2500);
	mark_switch(c, 3000, 3050, &idle, &bob);
	pt_tick(c, 3500);
	pt_cycles(c, 1500);
	pt_enable(c, program_address("main"));
	counted_bits(c, 2200, "1");
	pt_tick(c, 3600);
	pt_cycles(c, 800);
	pt_overflow(c, 4000, program_address("main"));
	mark_stop(c, 9000, &bob);
	capture_save(c);

	run_ok(REPORT DECODE_OPTIONS);
	keep_columns("kind,tid,cycles,doubtful_cycles");
	expect_rows("untraced,,4000,0", "thread,101,2500,500",
		    "thread,201,2200,0", "unknown,,800,0", "idle,0,500,200");
}

TEST(pt_cycles, count_ends_at_the_first_branch_of_its_packet)
{
	begin(c);
	pt_enable(c, program_address("dispatch"));
	counted_bits(c, 50, "010");
	pt_branch(c, program_address("work"));
	pt_cycles(c, 70);
	pt_disable(c);
	pt_tick(c, 2000);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(SCRIPT DECODE_OPTIONS "-F symbol,instructions,cycles");
	expect_rows("dispatch,2,60", "work,4,40", "dispatch,2,20");
}

TEST(pt_cycles, those_of_damaged_trace_have_no_owner)
{
	begin(c);
	pt_enable(c, program_address("dispatch"));
	counted_branch(c, 100, program_address("work"));
	counted_bits(c, 200, "1");
	pt_cycles(c, 300);
	pt_sync_at(c, 2000, program_address("landing"));
	pt_cycles(c, 40);
	pt_disable(c);
	pt_time(c, 3000);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(REPORT DECODE_OPTIONS);
	keep_columns("kind,cycles");
	expect_rows("unknown,600", "thread,40");
	expect_message("does not match the code");
}

/*
 * A lap's first count is shared by three instructions of main() and four of
 * work(). Half of it has gone by at the PSB, which is in work().
 */
static void long_trace(struct capture *c, unsigned int laps_between_syncs)
{
	const struct task *tasks[] = { &ann, &bob };
	uint64_t time = 1000;

	begin(c);
	pt_enable(c, program_address("main"));
	for (unsigned int lap = 1; lap <= LONG_TRACE_LAPS; lap++) {
		time += 10 * PT_CRYSTAL_NS;
		pt_cycles(c, 35);
		if (lap % laps_between_syncs)
			pt_tick(c, time);
		else
			pt_sync_at(c, time, program_address("work") + 1);
		pt_cycles(c, 35);
		if (lap % laps_between_syncs)
			pt_bits(c, "1");
		else
			pt_branch(c, program_address("main") + MAIN_AFTER_CALL);
		counted_bits(c, 5, lap % 100 ? "1" : "0");
		if (lap % 100)
			continue;
		counted_branch(c, 1, kernel_address("schedule"));
		counted_bits(c, 7, "1");
		counted_branch(c, 1, program_address("main"));
		mark_switch(c, time + 100, time + 200,
			    tasks[(lap / 100 + 1) % 2], tasks[lap / 100 % 2]);
	}
	pt_tick(c, time + 1000);
	mark_stop(c, time + 2000, &ann);
	capture_save(c);
}

static void expect_long_trace(void)
{
	run_ok(REPORT DECODE_OPTIONS "--strict --by symbol");
	keep_columns("symbol,instructions,cycles");
	expect_rows("work,240000,2400000", "main,240600,2100600",
		    "__switch_to,3000,3000", "schedule,1800,1800");
	run_ok(REPORT DECODE_OPTIONS "--strict --exact-only");
	keep_columns("instructions,cycles");
	expect_rows("242700,2252700", "242700,2252700");
	run_ok(SCRIPT DECODE_OPTIONS "-j1 >one && " SCRIPT DECODE_OPTIONS
				     "-j2 | cmp one -");
}

TEST(pt_cycles, frequent_sync_points_and_cuts_move_none)
{
	long_trace(c, 7);
	expect_long_trace();
}

TEST(pt_cycles, rare_sync_points_and_cuts_move_none)
{
	long_trace(c, 4999);
	expect_long_trace();
}

/* A cut must also be taken over where no branch comes for long. */
TEST(pt_cycles, long_pause_is_counted_once)
{
	uint64_t time = 1000;

	begin(c);
	for (unsigned int tick = 1; tick <= 200000; tick++) {
		time += PT_CRYSTAL_NS;
		pt_cycles(c, 3);
		if (tick % 1000)
			pt_tick(c, time);
		else
			pt_sync(c, time);
	}
	capture_save(c);
	run_ok(REPORT DECODE_OPTIONS "--strict");
	keep_columns("kind,cycles");
	expect_rows("untraced,600000");
}

#endif
