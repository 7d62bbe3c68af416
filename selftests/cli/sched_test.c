// SPDX-License-Identifier: GPL-2.0-only
/* What kept a thread from running, and which rows are those of interrupts. */
#include "test.h"

#define SCHED "tidemark sched --format csv capture "
#define TIMES \
	"tid,switches,run_ns,wait_ns,blocked_ns,irq_ns,max_wait_ns,lifetime_ns"
#define EVERYTHING (INFO_STATES | INFO_WAKEUPS | INFO_IRQS)

/* ann is interrupted, preempted by bob, and then sleeps twice. */
static void save_story(struct capture *c, uint32_t flags)
{
	c->info_flags = flags;
	elf_save("root/prog", 0x400000, LIST("work", "wait", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	mark_existing(c, &bob);
	mark_start(c, 1000, &ann);
	spe(c, .time = 500);
	spe(c, .time = 2600);
	if (flags & INFO_IRQS) {
		mark_irq_entry(c, 2100, NULL);
		mark_irq_entry(c, 2200, "eth0");
		mark_irq_exit(c, 2300, "eth0");
		mark_irq_exit(c, 2400, NULL);
	}
	mark_switch(c, 2900, 3000, &ann, &bob);
	mark_switch(c, 4900, 5000, &bob, &ann);
	if (flags & INFO_WAKEUPS)
		mark_sleep(c, 5400, USER_PC + FUNCTION_SIZE);
	mark_switch_flagged(c, 5400, 5500, &ann, &bob, flags ? MARK_SLEEPS : 0);
	if (flags & INFO_WAKEUPS)
		mark_wakeup(c, 6000, &bob, &ann);
	mark_switch(c, 6100, 6200, &bob, &ann);
	mark_switch_flagged(c, 6400, 6500, &ann, &bob,
			    flags ? MARK_UNINTERRUPTIBLE : 0);
	if (flags & INFO_IRQS) {
		mark_irq_entry(c, 6900, "disk\n");
		mark_wakeup(c, 7000, NULL, &ann);
		mark_irq_exit(c, 7100, "disk\n");
	}
	mark_switch_flagged(c, 7400, 7500, &bob, &ann, flags ? MARK_DEAD : 0);
	mark_stop(c, 9000, &ann);
	capture_save(c);
}

TEST(sched, times_add_up_to_the_lifetime)
{
	save_story(c, EVERYTHING);
	run_ok(SCHED);
	keep_columns(TIMES);
	expect_rows("101,4,4000,2700,1000,300,2000,8000",
		    "201,3,3500,2800,0,200,2000,6500");
	run_ok(SCHED "--tid 101 --time 0.000002300,0.000004");
	keep_columns(TIMES);
	expect_rows("101,0,600,1000,0,100,1000,1700");
}

TEST(sched, what_cannot_be_told_is_empty)
{
	save_story(c, INFO_STATES);
	run_ok(SCHED "--tid 101");
	expect_message("--wakeups");
	keep_columns(TIMES ",preempted_ns");
	expect_rows("101,4,4300,,,,,8000,2000");
}

TEST(sched, old_markers_tell_no_states)
{
	save_story(c, 0);
	run_ok(SCHED "--tid 101");
	keep_columns(TIMES ",preempted_ns");
	expect_rows("101,4,4300,,,,,8000,");
}

TEST(sched, a_thread_may_run_where_markers_are_lost)
{
	c->info_flags = EVERYTHING;
	c->cpu = 1;
	mark_start(c, 1000, &idle);
	mark_lost(c, 4000, 5000, 2);
	mark_switch(c, 5900, 6000, &idle, &cyd);
	mark_stop(c, 9000, &cyd);
	c->cpu = 0;
	mark_start(c, 1000, &ann);
	mark_switch(c, 2900, 3000, &ann, &bob);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	run_ok(SCHED "--tid 101,201");
	keep_columns("tid,run_ns,wait_ns,seen_run_ns");
	expect_rows("201,6000,2000,6000", "101,,,2000");
}

TEST(sched, a_wakeup_may_come_before_the_sleep_has_begun)
{
	c->info_flags = EVERYTHING;
	c->cpu = 1;
	mark_start(c, 1000, &bob);
	mark_wakeup(c, 2950, &bob, &ann);
	mark_stop(c, 9000, &bob);
	c->cpu = 0;
	mark_start(c, 1000, &ann);
	mark_switch_flagged(c, 2900, 3000, &ann, &idle, MARK_SLEEPS);
	mark_switch(c, 3900, 4000, &idle, &ann);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_ns,blocked_ns");
	expect_rows("1000,0");
}

TEST(sched, perf_alone_gives_the_runs)
{
	perf_comm(c, &ann);
	perf_switch(c, 1000, 1100, &idle, &ann);
	perf_switch(c, 3000, 3100, &ann, &bob);
	perf_switch(c, 5000, 5100, &bob, &ann);
	perf_switch(c, 6000, 6100, &ann, &idle);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("comm,switches,run_ns,wait_ns,blocked_ns,irq_ns");
	expect_rows("ann,2,2800,,,");
	run(SCHED "--ignore switch-records");
	expect_status(1);
	expect_message("no markers or switch records");
}

TEST(sched, the_timeline_is_in_words)
{
	save_story(c, EVERYTHING);
	run(SCHED "--timeline");
	expect_status(2);
	run_ok("tidemark sched capture --symfs root --timeline --tid 101");
	expect_rows(
		"*0.000001 * 2.0 us  ran on CPU 0 in work 100% (1 sample); 1 interrupt took 300 ns of that: NET_RX softirq",
		"* 2.0 us  was preempted by bob (201), and waited for CPU 0",
		"* 500 ns  ran on CPU 0",
		"* 500 ns  slept in wait, until bob (201) woke it",
		"* 200 ns  waited for CPU 0, which ran bob (201)",
		"* 300 ns  ran on CPU 0",
		"* 500 ns  waited uninterruptibly, until the interrupt disk\\x0a woke it",
		"* 500 ns  waited for CPU 0, which ran bob (201)",
		"* 1.5 us  ran on CPU 0");
}

TEST(sched, a_trigger_chooses_the_thread_and_the_time)
{
	c->trigger = "serve>5us";
	save_story(c, EVERYTHING);
	run_ok("tidemark sched capture --timeline | sed -n '1,3p;$p'");
	expect_rows("ann (101):", "* 1.0 us  ran *", "* 500 ns  ran on CPU 0");
	/* The recorder kept no markers for the first sample. */
	run_ok(SCRIPT "capture -F time_ns");
	expect_rows("2600");
}

TEST(sched, perfetto_has_states_arrows_interrupts_and_the_trigger)
{
	if (!require_program("protoc"))
		return;
	c->trigger = "serve>5us";
	save_story(c, EVERYTHING);
	run_ok("tidemark export capture --format perfetto | protoc --decode_raw >raw");
	run_ok("grep -A4 '^  117 {' raw | grep -A1 '3: 101' | sed -n 's/.*4: //p' | xargs");
	expect_output("3 2 3 4 3 5 3 6\n");
	/* After each sleep, a wake-up makes it runnable. */
	run_ok("grep -A3 '^  1 {' raw | sed -n 's/^      1: //p' | xargs");
	expect_output("6000 7000\n");
	run_ok("grep -E '^    4[78]: ' raw | sed 's/0x0*//' | xargs");
	expect_output("47: 1 48: 1 47: 2 48: 2\n");
	run_ok("echo && \"$TMK_TOP\"/selftests/cli/list-perfetto <raw | grep -e '^[BI],interrupts' -e ^.,trigger");
	expect_rows("B,interrupts on CPU 0,eth0,2200,",
		    "B,interrupts on CPU 0,NET_RX softirq,2100,",
		    "I,interrupts on CPU 0,wakes,7000,101",
		    "B,interrupts on CPU 0,disk*,6900,",
		    "B,trigger,serve>5us,2000,", "E,trigger,,8000,",
		    "I,trigger,trigger,8000,101");
}

TEST(sched, a_sample_has_a_handler_only_where_that_is_sure)
{
	static const uint64_t times[] = { 50000,  99000,  101000, 102000,
					  104000, 106000, 108000, 200000 };

	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	mark_irq_entry(c, 100000, "eth0");
	mark_irq_exit(c, 102000, "eth0");
	mark_irq_entry(c, 103000, NULL);
	mark_irq_exit(c, 107000, NULL);
	mark_stop(c, 900000, &ann);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		spe(c, .time = times[i],
		    .pc = times[i] == 106000 ? USER_PC : kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F cpu,handler");
	expect_rows("0,task", "0,", "0,irq", "0,", "0,softirq", "0,task", "0,",
		    "0,task");
}
