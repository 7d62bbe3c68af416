// SPDX-License-Identifier: GPL-2.0-only
/* Rare reasons for doubt. Without each, a row here would be exact. */
#include "test.h"

static const struct task leader = { 500, 500, "old" };
static const struct task thread = { 500, 502, "thread" };
static const struct task heir = { 500, 500, "new" };

static void ann_then_bob(struct capture *c, uint32_t flags)
{
	mark_start(c, 100, &ann);
	mark_switch_flagged(c, 2000, 3000, &ann, &bob, flags);
	mark_stop(c, 90000, &bob);
}

TEST(doubts, firmware_may_run_inside_a_bracket)
{
	ann_then_bob(c, 0);
	spe_packet(c, SPE_PC, spe_address(USER_PC, 1));
	spe_packet(c, SPE_EVENTS, 2);
	spe_packet(c, SPE_TOTAL_LATENCY, 400);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, 2500));
	next_row(c, either(&ann, &bob));
	expect_owners(c);
}

TEST(doubts, ftrace_may_run_before_a_disturbed_switch)
{
	ann_then_bob(c, MARK_INTERRUPTED);
	sample(c, 2200, "ftrace_caller", either(&ann, &bob));
	expect_owners(c);
}

TEST(doubts, ftrace_may_run_before_a_switch_if_nobody_watched_it)
{
	c->info_flags = INFO_STATES;
	ann_then_bob(c, 0);
	sample(c, 2200, "ftrace_caller", either(&ann, &bob));
	expect_owners(c);
}

TEST(doubts, sanitizer_may_run_anything_after_a_switch)
{
	ann_then_bob(c, 0);
	spe(c, .time = 2500, .pc = kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F confidence");
	expect_rows("exact");
	run_ok("sed -i s/nmi_handler/kasan_report/ capture/kallsyms");
	run_ok(SCRIPT "capture -F confidence");
	expect_rows("ambiguous");
}

TEST(doubts, nmi_may_come_while_the_context_is_ahead)
{
	ann_then_bob(c, MARK_INTERRUPTED);
	spe(c, .time = 2600, .pc = kernel_pc("nmi_handler"),
	    .context_el1 = &bob);
	next_row(c, either(&ann, &bob));
	expect_owners(c);
}

TEST(doubts, markers_that_have_no_stop_record_end_at_their_last_switch)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 1000, NULL, exactly(&ann));
	sample(c, 5000, NULL, nobody());
	expect_owners(c);
}

TEST(doubts, gap_in_both_timelines_stays_a_candidate)
{
	mark_start(c, 100, &ann);
	mark_lost(c, 2000, 4000, 3);
	mark_stop(c, 6000, &bob);
	perf_switch(c, 50, 60, &cyd, &ann);
	perf_lost(c, 4800, &bob, 6);
	perf_switch(c, 7000, 7100, &bob, &ann);
	spe(c, .time = 4500, .latency = 1000);
	next_row(c, "200,201,ambiguous,");
	expect_owners(c);
}

TEST(doubts, other_task_may_lie_hundreds_of_runs_back)
{
	perf_task_in(c, 1000, &bob);
	perf_task_out(c, 1500, &bob);
	for (int turn = 0; turn < 600; turn++) {
		perf_task_in(c, 2000 + 100 * turn, &ann);
		perf_task_out(c, 2050 + 100 * turn, &ann);
	}
	spe(c, .time = 60020, .no_latency = true);
	next_row(c, "100,101,ambiguous,");
	expect_owners(c);
}

/* The two tids are exchanged at some time between 3000 and 8000, on CPU 0. */
static void expect_doubt_during_exec(struct capture *c, unsigned int cpu,
				     struct spe_record record)
{
	mark_existing(c, &thread);
	mark_start(c, 100, &leader);
	mark_exit(c, 1500, &leader);
	mark_switch(c, 2000, 3000, &leader, &thread);
	mark_rename(c, 8000, &heir);
	mark_switch(c, 20000, 21000, &heir, &bob);
	mark_stop(c, 90000, &bob);
	c->cpu = cpu;
	record.time = 6000;
	spe_add(c, &record);
	next_row(c, either(&thread, &heir));
	expect_owners(c);
}

TEST(doubts, any_kernel_code_may_follow_the_exchange_of_tids)
{
	expect_doubt_during_exec(
		c, 0, (struct spe_record){ .pc = kernel_pc("schedule") });
}

TEST(doubts, context_keeps_the_old_tid_through_an_exec)
{
	expect_doubt_during_exec(
		c, 0,
		(struct spe_record){ .pc = kernel_pc("vfs_read"),
				     .context_el1 = &thread });
}

TEST(doubts, context_alone_does_not_show_an_exec)
{
	expect_doubt_during_exec(
		c, 1,
		(struct spe_record){ .pc = kernel_pc("vfs_read"),
				     .context_el1 = &thread });
}
