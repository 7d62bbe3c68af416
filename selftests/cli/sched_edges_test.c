// SPDX-License-Identifier: GPL-2.0-only
/* sched where the evidence begins, ends or is missing, and whom it blames. */
#include <stdlib.h>

#include "test.h"

#define SCHED "tidemark sched --format csv capture "
#define TIMELINE SCHED "--timeline --tid 101 "
#define EVERYTHING (INFO_STATES | INFO_WAKEUPS | INFO_IRQS)

static const struct task reaped = { 200, UINT32_MAX, NULL };
static const struct task agent = { 1, 2, "agent" }, helper = { 1, 3, "agent" };

static void perf_exit(struct capture *c, uint64_t time, const struct task *task)
{
	GByteArray *body = g_byte_array_new();

	put32(body, task->pid);
	put32(body, 1);
	put32(body, task->tid);
	put32(body, 1);
	put64(body, time);
	perf_add(c, PERF_RECORD_EXIT, 0, time, task, body);
}

static void perf_task_preempted(struct capture *c, uint64_t time,
				const struct task *task)
{
	perf_add(c, PERF_RECORD_SWITCH,
		 PERF_RECORD_MISC_SWITCH_OUT |
			 PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		 time, task, g_byte_array_new());
}

TEST(edges, a_command_runs_from_its_exec_to_its_exit)
{
	perf_exec(c, 5000000, &ann);
	perf_task_preempted(c, 5001000, &ann);
	perf_task_in(c, 5003000, &ann);
	perf_exit(c, 5007000, &ann);
	c->cpu = 1;
	perf_task_in(c, 5008000, &bob);
	perf_sample(c, 5009000, &bob, USER_PC);
	capture_save(c);
	run_ok(SCHED);
	keep_columns("tid,switches,run_ns,wait_ns,lifetime_ns");
	expect_rows("101,2,5000,2000,7000", "201,1,1000,,9000");
	run_ok(TIMELINE);
	keep_columns("state,other_tid");
	expect_rows("running,", "preempted,", "running,");
}

TEST(edges, a_reaped_thread_is_no_loss)
{
	perf_switch(c, 1000, 1000, &ann, &bob);
	perf_exit(c, 1500, &bob);
	perf_switch(c, 2000, 2000, &reaped, &cyd);
	perf_switch(c, 3000, 3000, &cyd, &reaped);
	perf_switch(c, 4000, 4000, &reaped, &ann);
	perf_switch(c, 6000, 6000, &ann, &idle);
	capture_save(c);
	run_ok(SCHED);
	keep_columns("tid,run_ns");
	expect_rows("101,2000", "201,1000", "301,1000");
}

TEST(edges, a_cpu_that_goes_offline_is_no_loss)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	mark_switch_flagged(c, 2000, 2000, &ann, &idle, MARK_SLEEPS);
	mark_stop(c, 9000, &idle);
	c->cpu = 1;
	mark_start(c, 1000, &idle);
	mark_stop(c, 3000, &idle);
	mark_start(c, 6000, &idle);
	mark_stop(c, 9000, &idle);
	capture_save(c);
	run_ok(SCHED);
	keep_columns("tid,run_ns,blocked_ns");
	expect_rows("101,1000,7000");
}

/* Only perf's records of other tasks name the agent's threads. */
TEST(edges, a_hidden_task_empties_only_its_own_figures)
{
	perf_switch(c, 1000, 1000, &idle, &bob);
	perf_switch(c, 2000, 2000, &bob, &ann);
	perf_out(c, 3000, &ann, &agent);
	perf_in(c, 5000, &helper, &ann);
	perf_switch(c, 9000, 9000, &ann, &idle);
	capture_save(c);
	run_ok(SCHED "--tid 101,201,2");
	keep_columns("tid,run_ns");
	expect_rows("101,5000", "201,1000", "2,");
}

TEST(edges, a_cpu_without_a_stop_may_run_anything)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &bob);
	mark_wakeup(c, 3000, &bob, &ann);
	mark_stop(c, 9000, &bob);
	c->cpu = 1;
	mark_start(c, 1000, &ann);
	mark_switch_flagged(c, 2000, 2000, &ann, &idle, MARK_SLEEPS);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_ns,max_wait_ns,seen_run_ns");
	expect_rows(",,1000");
}

static void save_wait(struct capture *c, const struct task *second)
{
	c->info_flags = EVERYTHING;
	mark_existing(c, &bob);
	mark_existing(c, &cyd);
	mark_start(c, 1000, &ann);
	mark_switch(c, 2000, 2000, &ann, &bob);
	mark_switch_flagged(c, 3000, 3000, &bob, second, MARK_SLEEPS);
	mark_switch(c, 12000, 12000, second, &ann);
	mark_stop(c, 13000, &ann);
	capture_save(c);
	run_ok(TIMELINE "| sed 2d | head -n 2");
}

TEST(edges, a_wait_is_blamed_by_time)
{
	save_wait(c, &cyd);
	expect_rows(
		"*,preempted,0,301,cyd,*which ran cyd (301) 90%, ran bob (201) 10%*");
}

TEST(edges, an_idle_cpu_is_said_to_be_idle)
{
	save_wait(c, &idle);
	expect_rows(
		"*,preempted,0,0,*\"stayed runnable, *which was idle 90%, *");
}

TEST(edges, the_parts_of_a_filter_add_up)
{
	static const struct task renamed = { 100, 101, "new" };

	c->info_flags = EVERYTHING;
	mark_existing(c, &ann);
	mark_start(c, 1000, &idle);
	mark_wakeup(c, 2000, NULL, &ann);
	mark_switch(c, 3000, 3000, &idle, &ann);
	mark_irq_entry(c, 4000, "eth0");
	mark_irq_exit(c, 4500, "eth0");
	mark_rename(c, 7000, &renamed);
	mark_stop(c, 9000, &renamed);
	capture_save(c);
	run_ok("for f in '--comm ann' '--comm new' '--cpu 0' '--time ,0.000003' '--time 0.000003,0.00000425' '--time 0.00000425,'; do " SCHED
	       "$f; done | awk 'NR == 1 || !(NR %% 2)'");
	keep_columns("comm,switches,run_ns,irq_ns,lifetime_ns");
	expect_rows("ann,1,3500,500,6000", "new,0,2000,0,2000",
		    "new,1,5500,500,8000", "ann,0,0,0,2000",
		    "ann,1,1000,250,1250", "new,0,4500,250,4750");
	run_ok(TIMELINE "--time '0.000004,0.0000042 0.000005,0.000006'");
	keep_columns("time_ns,duration_ns,irq_ns");
	expect_rows("4000,200,200", "5000,1000,0");
}

TEST(edges, only_an_event_of_time_says_where_a_thread_ran)
{
	int point = perf_add_event(
		c, "sched:sched_stat_wait",
		(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT });
	int timer = perf_add_event(
		c, "cpu-clock",
		(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE });

	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	for (int time = 2000; time < 5000; time += 1000)
		perf_sample_of(c, point, time, &ann, NULL, 0);
	perf_sample_of(c, timer, 6000, &ann, NULL, 0);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(TIMELINE);
	keep_columns("story,samples");
	expect_rows("*100% (1 sample),1");
}

TEST(edges, a_preempted_softirq_goes_with_its_thread)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	mark_irq_entry(c, 100000, NULL);
	mark_switch(c, 200000, 200000, &ann, &bob);
	mark_switch(c, 400000, 400000, &bob, &ann);
	mark_irq_exit(c, 500000, NULL);
	mark_stop(c, 900000, &ann);
	for (int time = 150000; time < 800000; time += 150000)
		spe(c, .time = time, .pc = kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,handler");
	expect_rows("101,softirq", "201,task", "101,softirq", "101,task",
		    "101,task");
	run_ok(SCHED);
	keep_columns("tid,irq_ns");
	expect_rows("101,200000", "201,0");
}

TEST(edges, an_nmi_before_an_interrupt_leaves_the_handler_unknown)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	for (int time = 100000; time < 400000; time += 200000) {
		spe(c, .time = time, .pc = kernel_pc("vfs_read"));
		mark_irq_entry(c, time + 100000, "eth0");
		mark_irq_exit(c, time + 101000, "eth0");
	}
	/* The flags of the second entry, which is the last record but one. */
	c->cpus[0].markers->data[c->cpus[0].markers->len - 76] |= 2;
	mark_stop(c, 900000, &ann);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,handler");
	expect_rows("101,task", "101,");
}

TEST(edges, a_fault_at_a_functions_start_is_in_that_function)
{
	c->info_flags = EVERYTHING;
	elf_save("root/prog", 0x400000, LIST("before", "faulting", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	mark_start(c, 1000, &ann);
	mark_sleep(c, 2000, USER_PC - 0x10 + FUNCTION_SIZE);
	mark_switch_flagged(c, 2000, 2000, &ann, &idle, MARK_UNINTERRUPTIBLE);
	mark_stop(c, 9000, &idle);
	capture_save(c);
	run_ok(TIMELINE "--symfs root");
	keep_columns("state,symbol");
	expect_rows("running,", "uninterruptible,faulting");
}

/* Such an interrupt has no tracepoint, as Hyper-V's have none. */
TEST(edges, an_unrecorded_interrupt_is_not_the_softirq_beneath_it)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &bob);
	mark_irq_entry(c, 2000, NULL);
	mark_wakeup(c, 3000, NULL, &ann);
	mark_irq_exit(c, 4000, NULL);
	mark_stop(c, 9000, &bob);
	mark_existing(c, &ann);
	capture_save(c);
	run_ok(TIMELINE "| head -n 2");
	expect_rows("*until an interrupt woke it*");
}

TEST(edges, no_figure_of_a_real_recording_exceeds_its_length)
{
	if (!require_captures() || !require_program("perf"))
		return;
	run_ok("\"$TMK_TOP\"/selftests/cli/check-lengths \"$TMK_CAPTURES\"");
	expect(strtol(last.out, NULL, 10) >= 3,
	       "some recordings with switches");
}
