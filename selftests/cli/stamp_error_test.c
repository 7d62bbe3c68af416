// SPDX-License-Identifier: GPL-2.0-only
/* Markers as BPF writes them: one stamp, which may be off by a stated error. */
#include "test.h"

#define ERROR 10000

static const struct task reaped = { UINT32_MAX, UINT32_MAX, NULL };

static void start(struct capture *c, const struct task *task)
{
	c->stamp_error = ERROR;
	mark_start(c, 1000, task);
}

static void mark(struct capture *c, uint64_t time, const struct task *prev,
		 const struct task *next)
{
	mark_switch(c, time, time, prev, next);
}

TEST(stamp_error, user_code_near_a_marker_is_ambiguous)
{
	start(c, &ann);
	mark(c, 100000, &ann, &bob);
	mark_stop(c, 900000, &bob);
	sample(c, 89000, NULL, exactly(&ann));
	sample(c, 91000, NULL, either(&ann, &bob));
	sample(c, 109000, NULL, either(&ann, &bob));
	sample(c, 111000, NULL, exactly(&bob));
	expect_owners(c);
}

TEST(stamp_error, switch_records_give_the_brackets)
{
	start(c, &ann);
	mark(c, 92000, &ann, &bob);
	mark_stop(c, 900000, &bob);
	perf_switch(c, 100000, 102000, &ann, &bob);
	spe(c, .time = 99000);
	spe(c, .time = 103000);
	spe(c, .time = 200000, .pc = kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,confidence,evidence");
	expect_rows("101,exact,switch-records", "201,exact,switch-records",
		    "201,exact,switch-records");
}

TEST(stamp_error, markers_stand_in_for_lost_records)
{
	start(c, &ann);
	mark(c, 100000, &ann, &bob);
	mark(c, 200000, &bob, &cyd);
	mark(c, 300000, &cyd, &ann);
	mark_stop(c, 900000, &ann);
	perf_switch(c, 100000, 102000, &ann, &bob);
	perf_lost(c, 299000, &cyd, 2);
	perf_switch(c, 300000, 302000, &cyd, &ann);
	sample(c, 150000, NULL, exactly(&bob));
	sample(c, 205000, NULL, either(&bob, &cyd));
	sample(c, 250000, NULL, exactly(&cyd));
	sample(c, 303000, NULL, exactly(&ann));
	expect_owners(c);
}

/* bob has been reaped, and runs once more. */
static void run_reaped_task(struct capture *c)
{
	mark(c, 100000, &bob, &ann);
	mark(c, 205000, &ann, &bob);
	mark_switch_flagged(c, 210000, 210000, &bob, &cyd, MARK_DEAD);
	mark_stop(c, 900000, &cyd);
	perf_switch(c, 100000, 101000, &reaped, &ann);
	perf_switch(c, 200000, 201000, &ann, &reaped);
	perf_switch(c, 205000, 206000, &reaped, &cyd);
}

TEST(stamp_error, markers_name_a_reaped_task_between_switch_records)
{
	start(c, &bob);
	mark_exit(c, 50000, &bob);
	run_reaped_task(c);
	sample(c, 203000, "vfs_read", exactly(&bob));
	expect_owners(c);
}

TEST(stamp_error, either_of_two_exited_tasks_may_be_the_reaped_one)
{
	start(c, &bob);
	mark_exit(c, 50000, &bob);
	mark_exit(c, 60000, &cyd);
	run_reaped_task(c);
	spe(c, .time = 203000, .pc = kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F confidence");
	expect_rows("ambiguous");
}

static void rename_ann(struct capture *c, uint64_t time)
{
	static const uint64_t times[] = { 80000, 97000, 103000, 120000 };

	start(c, &ann);
	mark_rename(c, time, &(struct task){ ann.pid, ann.tid, "new" });
	mark_stop(c, 900000, &(struct task){ ann.pid, ann.tid, "new" });
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		spe(c, .time = times[i]);
}

TEST(stamp_error, no_name_is_given_near_a_rename)
{
	rename_ann(c, 100000);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,comm");
	expect_rows("101,ann", "101,", "101,", "101,new");
}

TEST(stamp_error, perf_has_the_true_time_of_a_rename)
{
	rename_ann(c, 92000);
	perf_exec(c, 100000, &(struct task){ ann.pid, ann.tid, "new" });
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,comm");
	expect_rows("101,ann", "101,ann", "101,new", "101,new");
}

TEST(stamp_error, a_reused_tid_is_the_new_tasks_before_its_late_fork)
{
	const struct task second = { 700, bob.tid, "second" };

	start(c, &ann);
	mark_exit(c, 20000, &bob);
	mark_fork(c, 108000, &second);
	mark_stop(c, 900000, &ann);
	perf_sample(c, 103000, &second, USER_PC);
	c->cpu = 1;
	spe(c, .time = 103000, .context_el1 = &second);
	capture_save(c);
	run_ok(SCRIPT "capture -F pid,comm");
	expect_rows("700,second", "700,second");
}

TEST(stamp_error, a_late_fork_is_the_one_that_perf_saw)
{
	start(c, &ann);
	perf_fork(c, 100000, &ann, &bob);
	mark_fork(c, 108000, &bob);
	c->cpu = 1;
	mark_exit(c, 105000, &bob);
	perf_sample(c, 102000, &bob, USER_PC);
	perf_sample(c, 109000, &bob, USER_PC);
	capture_save(c);
	run_ok(REPORT "capture | cut -d, -f2,6");
	expect_rows("201,2");
}

TEST(stamp_error, an_exec_may_exchange_tids_after_its_early_marker)
{
	const struct task leader = { 500, 500, "old" };
	const struct task thread = { 500, 502, "thread" };
	const struct task heir = { 500, 500, "new" };

	mark_existing(c, &thread);
	start(c, &leader);
	mark_exit(c, 50000, &leader);
	mark(c, 60000, &leader, &thread);
	mark_rename(c, 92000, &heir);
	mark(c, 200000, &heir, &bob);
	mark_stop(c, 900000, &bob);
	perf_switch(c, 60000, 61000, &leader, &thread);
	perf_exec(c, 92100, &heir);
	perf_switch(c, 200000, 201000, &heir, &bob);
	sample(c, 95000, "_raw_spin_lock", either(&thread, &heir));
	sample(c, 110000, "_raw_spin_lock", exactly(&heir));
	expect_owners(c);
}

TEST(stamp_error, a_handler_is_given_only_far_from_its_records)
{
	static const uint64_t times[] = { 60000,  75000,  105000, 115000,
					  135000, 165000, 175000 };

	c->info_flags = INFO_IRQS;
	start(c, &ann);
	mark_irq_entry(c, 100000, "eth0");
	mark_irq_exit(c, 140000, "eth0");
	mark_stop(c, 900000, &ann);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		spe(c, .time = times[i], .pc = kernel_pc("vfs_read"));
	capture_save(c);
	run_ok(SCRIPT "capture -F cpu,handler");
	expect_rows("0,task", "0,", "0,", "0,irq", "0,", "0,", "0,task");
}
