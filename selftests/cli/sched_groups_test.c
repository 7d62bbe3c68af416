// SPDX-License-Identifier: GPL-2.0-only
/* sched for a whole machine: groups, order, percentiles, quotas, and who had the CPU. */
#include "test.h"

#define SCHED "tidemark sched --format csv capture "
#define EVERYTHING (INFO_STATES | INFO_WAKEUPS | INFO_IRQS)

/* The leader of ann's process. */
static const struct task amy = { 100, 100, "amy" };

static void preempt(struct capture *c, uint64_t time, const struct task *prev,
		    const struct task *next)
{
	mark_switch(c, time, time, prev, next);
}

/* ann, bob and cyd share CPU 0. On CPU 1, amy sleeps once. */
static void mark_machine(struct capture *c)
{
	c->info_flags = EVERYTHING;
	c->cpu = 1;
	mark_start(c, 1000, &amy);
	mark_switch_flagged(c, 2000, 2000, &amy, &idle, MARK_SLEEPS);
	mark_wakeup(c, 5000, NULL, &amy);
	preempt(c, 5100, &idle, &amy);
	mark_stop(c, 9000, &amy);
	c->cpu = 0;
	mark_existing(c, &bob);
	mark_existing(c, &cyd);
	mark_start(c, 1000, &ann);
	preempt(c, 2000, &ann, &bob);
	preempt(c, 5000, &bob, &cyd);
	preempt(c, 5500, &cyd, &ann);
	mark_stop(c, 9000, &ann);
}

static void save_machine(struct capture *c)
{
	mark_machine(c);
	capture_save(c);
}

TEST(sched_groups, new_columns_follow_the_old)
{
	save_machine(c);
	run_ok(SCHED "--origin | head -1");
	expect_output(
		"pid,tid,comm,switches,run_ns,wait_ns,blocked_ns,irq_ns,max_wait_ns,seen_run_ns,preempted_ns,lifetime_ns,throttled_ns,wait_p50_ns,wait_p99_ns,seen_wait_ns,other_pid,other_tid,other_comm,other_cgroup,other_ns,host,capture\n");
	run_ok(SCHED "--origin --tid 101");
	keep_columns("throttled_ns,capture");
	expect_rows(",capture");
}

TEST(sched_groups, a_process_sums_its_threads)
{
	save_machine(c);
	run_ok(SCHED "--by process");
	keep_columns("pid,comm,switches,run_ns,wait_ns,blocked_ns,lifetime_ns");
	expect_rows("100,amy,4,9400,3600,3000,16000",
		    "200,bob,1,3000,5000,0,8000", "300,cyd,1,500,7500,0,8000");
	run_ok(SCHED "--by process --tid 101");
	keep_columns("pid,comm,run_ns");
	expect_rows("100,amy,4500");
}

TEST(sched_groups, a_cpu_has_what_its_filter_leaves)
{
	save_machine(c);
	run_ok(SCHED "--by cpu");
	keep_columns("cpu,run_ns,wait_ns,blocked_ns");
	expect_rows("0,8000,16000,0", "1,4900,100,3000");
	run_ok(SCHED "--by cpu --cpu 1");
	keep_columns("cpu,run_ns,wait_ns,blocked_ns");
	expect_rows("1,4900,100,3000");
}

TEST(sched_groups, a_new_name_cuts_a_run)
{
	const struct task renamed = { ann.pid, ann.tid, "bob" };

	c->info_flags = EVERYTHING;
	mark_existing(c, &bob);
	mark_start(c, 1000, &ann);
	mark_rename(c, 1600, &renamed);
	preempt(c, 2000, &renamed, &bob);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	run_ok(SCHED "--by comm");
	keep_columns("comm,switches,run_ns");
	expect_rows("bob,1,7400", "ann,1,600");
}

TEST(sched_groups, one_unknown_thread_empties_a_sum)
{
	c->info_flags = INFO_STATES;
	mark_existing(c, &amy);
	mark_start(c, 1000, &ann);
	preempt(c, 2000, &ann, &amy);
	mark_switch_flagged(c, 3000, 3000, &amy, &ann, MARK_SLEEPS);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_ns,wait_p50_ns,other_tid");
	expect_rows("1000,1000,100");
	run_ok(SCHED "--by process");
	keep_columns("run_ns,wait_ns,wait_p50_ns,other_pid,seen_wait_ns");
	expect_rows("8000,,,,1000");
	run_ok(SCHED "--by other");
	keep_columns("tid,other_tid,other_ns,seen_other_ns");
	expect_rows("101,100,1000,1000");
	run_ok(SCHED "--by process,other");
	keep_columns("pid,other_pid,other_ns,seen_other_ns");
	expect_rows("100,100,,1000");
}

/* No record names the thread of ann's process that may have run on CPU 1. */
TEST(sched_groups, a_loss_may_hide_a_thread_of_any_group)
{
	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	mark_stop(c, 9000, &ann);
	c->cpu = 1;
	mark_start(c, 1000, &idle);
	mark_lost(c, 4000, 5000, 2);
	preempt(c, 6000, &idle, &cyd);
	mark_stop(c, 9000, &cyd);
	capture_save(c);
	run_ok(SCHED "--by process --pid 100");
	keep_columns("run_ns,seen_run_ns");
	expect_rows(",8000");
	run_ok(SCHED "--by process --pid 100 --time 0.000007,");
	keep_columns("run_ns");
	expect_rows("2000");
	run_ok(SCHED "--by cpu");
	keep_columns("cpu,run_ns");
	expect_rows("0,8000", "1,");
}

TEST(sched_groups, figures_sort_from_the_largest)
{
	save_machine(c);
	run_ok(SCHED "--sort wait");
	keep_columns("tid");
	expect_rows("301", "201", "101", "100");
	run_ok(SCHED "--sort switches,tid");
	keep_columns("tid");
	expect_rows("100", "101", "201", "301");
	run_ok("tidemark sched capture --sort other_ns");
	expect_rows("*bob*ann*", "*cyd*ann*", "*ann*bob*", "*amy*swapper*");
}

TEST(sched_groups, mistakes_are_refused)
{
	static const char *const mistakes[][2] = {
		{ "--by symbol", "cannot group by 'symbol'" },
		{ "--by ''", "cannot group by ''" },
		{ "--by cpu --sort tid", "cannot sort by 'tid'" },
		{ "--timeline --by cpu", "an option that sched does not take" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		run(SCHED "%s", mistakes[i][0]);
		expect_status(2);
		expect_message(mistakes[i][1]);
	}
}

TEST(sched_groups, pairs_add_up_to_the_wait)
{
	save_machine(c);
	run_ok(SCHED "--sort tid");
	keep_columns("tid,wait_ns,other_tid,other_comm,other_ns");
	expect_rows("100,100,0,swapper*,100", "101,3500,201,bob,3000",
		    "201,5000,101,ann,4500", "301,7500,101,ann,4500");
	run_ok(SCHED "--by thread,other --tid 101,301");
	keep_columns("tid,other_tid,other_ns");
	expect_rows("301,101,4500", "101,201,3000", "301,201,3000",
		    "101,301,500");
	run_ok(SCHED "--by process,other --pid 300 --time 0.0000015,0.000003");
	keep_columns("pid,other_pid,other_tid,other_comm,other_ns");
	expect_rows("300,200,,bob,1000", "300,100,,amy,500");
}

TEST(sched_groups, a_quota_blames_nobody)
{
	mark_machine(c);
	mark_throttle(c, 2000, 5200, &ann, "/web");
	capture_save(c);
	run_ok(SCHED "--pid 100");
	keep_columns("tid,wait_ns,throttled_ns,wait_p99_ns,other_tid,other_ns");
	expect_rows("100,100,0,100,0,100", "101,3500,3200,3500,301,300");
	run_ok(SCHED "--tid 101 --time 0.000004,");
	keep_columns("wait_ns,throttled_ns");
	expect_rows("1500,1200");
	run_ok(SCHED "--tid 101 --timeline | cut -d, -f5,6,8,15");
	expect_rows("1000,running,*", "3200,throttled,,/web",
		    "300,preempted,301,*", "3500,running,*");
	run_ok("tidemark sched capture --tid 101 --timeline");
	expect_rows("*ran*", "*was throttled by the CPU quota of /web",
		    "*waited for CPU 0, which ran cyd (301)", "*ran*");
}

/* bob is throttled once, so he may be again in his first wait and his last. */
TEST(sched_groups, a_quota_may_hide_at_the_edges)
{
	c->info_flags = EVERYTHING;
	mark_existing(c, &bob);
	mark_start(c, 1000, &ann);
	preempt(c, 2000, &ann, &bob);
	preempt(c, 3000, &bob, &ann);
	mark_throttle(c, 3000, 4000, &bob, "/web");
	preempt(c, 4500, &ann, &bob);
	preempt(c, 5000, &bob, &ann);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(SCHED "--tid 201");
	expect_message("waited as the recording began or ended");
	keep_columns("wait_ns,throttled_ns,other_tid,other_ns");
	expect_rows("6500,1000,101,500");
	run_ok("tidemark sched capture --tid 201 --timeline --time 0.000006,");
	expect_rows("*waited for a CPU, or for its quota");
	run_ok("tidemark export capture --format folded --event off-cpu --tid 201 | grep or-");
	expect_output("bob-200/201;[no-stack];[cpu-wait-or-throttled] 5000\n");
}

TEST(sched_groups, a_lost_record_may_be_a_throttle)
{
	mark_machine(c);
	mark_throttle(c, 2000, 5200, &ann, "/web");
	c->lost_waits = 1;
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_ns,throttled_ns");
	expect_rows("3500,");
}

/* ann waits for 1,000 ns, 2,000 ns and so on. */
static void save_waits(struct capture *c, uint64_t count)
{
	uint64_t time = 1000;

	c->info_flags = EVERYTHING;
	mark_start(c, time, &ann);
	for (uint64_t i = 1; i <= count; i++) {
		preempt(c, time += 100, &ann, &bob);
		preempt(c, time += (i * 37 % count + 1) * 1000, &bob, &ann);
	}
	mark_stop(c, time + 100, &ann);
	capture_save(c);
}

TEST(sched_groups, percentiles_of_few_waits_are_exact)
{
	save_waits(c, 64);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_p50_ns,wait_p99_ns");
	expect_rows("32000,64000");
}

TEST(sched_groups, percentiles_of_many_waits_are_close)
{
	save_waits(c, 1000);
	run_ok(SCHED
	       "--tid 101 | awk -F, 'NR == 2 { print ($14 / 5e5 - 1) ^ 2 <= 1 / 4096, ($15 / 99e4 - 1) ^ 2 <= 1 / 4096 }'");
	expect_output("1 1\n");
}

/* Each of 300 threads waits for all the others. */
TEST(sched_groups, too_many_pairs_must_be_asked_for)
{
	struct task prev = { 1000, 1000, "hog" }, next = prev;

	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &prev);
	for (uint32_t i = 1; i <= 600; i++, prev = next) {
		next.tid = 1000 + i % 300;
		preempt(c, 1000 + 100 * i, &prev, &next);
	}
	mark_stop(c, 61000, &prev);
	capture_save(c);
	run_ok(SCHED "| cut -d, -f18,21 | sort -u");
	expect_output(",\nother_tid,other_ns\n");
	expect_message("too many threads kept each other waiting");
	run_ok(SCHED "--by other | cut -d, -f8 | uniq -c");
	expect_rows("*89700 200");
}

TEST(sched_groups, forgotten_holders_are_not_guessed)
{
	uint64_t time = 2000;

	c->info_flags = EVERYTHING;
	mark_start(c, 1000, &ann);
	preempt(c, time, &ann, &bob);
	for (int i = 0; i < 140000; i++) {
		preempt(c, time += 100, &bob, &cyd);
		preempt(c, time += 100, &cyd, &bob);
	}
	mark_stop(c, time + 100, &bob);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("wait_ns,other_tid,other_ns");
	expect_rows("28000100,,");
	expect_message("outlasted too many switches");
}
