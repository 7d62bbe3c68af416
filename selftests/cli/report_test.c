// SPDX-License-Identifier: GPL-2.0-only
/* Grouping, filters, and the same output from any number of threads. */
#include "test.h"

#define THREADS "pid,tid,comm,samples"

static const struct task ann2 = { 100, 102, "ann2" };

static void report(const char *options, const char *columns)
{
	run_ok(REPORT "capture %s", options);
	keep_columns(columns);
}

static void samples(struct capture *c, uint64_t time, int count)
{
	for (int i = 0; i < count; i++)
		spe(c, .time = time + 100 * i);
}

/* ann has 4 samples, her second thread 3, bob 2 and nobody 1. */
static void save_three_threads(struct capture *c)
{
	perf_comm(c, &ann);
	perf_comm(c, &ann2);
	perf_comm(c, &bob);
	samples(c, 1000, 4);
	perf_switch(c, 2000, 3000, &ann, &bob);
	samples(c, 4000, 2);
	c->cpu = 1;
	perf_switch(c, 2000, 3000, &idle, &ann2);
	samples(c, 5000, 3);
	c->cpu = 2;
	samples(c, 6000, 1);
	capture_save(c);
}

TEST(report, by_thread_counts_every_sample)
{
	save_three_threads(c);
	report("", THREADS);
	expect_rows("100,101,ann,4", "100,102,ann2,3", "200,201,bob,2", ",,,1");
	expect_message("10 rows: 9 exact, 0 ambiguous, 1 unknown");
}

TEST(report, by_process_and_cpu)
{
	save_three_threads(c);
	report("--by process", "pid,samples");
	expect_rows("100,7", "200,2", ",1");
	report("--by cpu", "cpu,samples");
	expect_rows("0,6", "1,3", "2,1");
}

TEST(report, by_symbol)
{
	spe(c, .time = 1000, .pc = kernel_pc("schedule"));
	spe(c, .time = 2000, .pc = kernel_pc("vfs_read"));
	spe(c, .time = 3000, .pc = kernel_pc("vfs_read") + 4);
	capture_save(c);
	report("--by symbol", "symbol,samples");
	expect_rows("vfs_read,2", "schedule,1");
}

static void timed(struct capture *c, uint64_t time, int total, int issue,
		  int translation)
{
	spe_packet(c, SPE_PC, spe_address(USER_PC, 0));
	spe_packet(c, SPE_TOTAL_LATENCY, total);
	spe_packet(c, SPE_ISSUE_LATENCY, issue);
	if (translation)
		spe_packet(c, SPE_TRANSLATION_LATENCY, translation);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
}

TEST(report, each_latency_is_a_mean_of_the_samples_that_have_it)
{
	timed(c, 1000, 100, 10, 40);
	timed(c, 2000, 20, 5, 0);
	perf_switch(c, 3000, 4000, &ann, &bob);
	spe(c, .time = 5000, .latency = 7);
	capture_save(c);
	report("",
	       "tid,mean_latency,mean_issue_latency,mean_translation_latency");
	expect_rows("101,60.0000,7.5000,40.0000", "201,7.0000,,");
	run_ok("tidemark report capture --width 0 | grep 'mean_latency  mean_issue_latency  mean_translation_latency'");
}

TEST(report, new_columns_follow_the_older_ones)
{
	save_three_threads(c);
	run_ok(REPORT "capture --load-latency --origin | head -1");
	expect_output(
		"pid,tid,comm,kind,percent,samples,ambiguous,instructions,cycles,doubtful_cycles,ipc,mean_latency,l1_misses,llc_misses,tlb_misses,mispredictions,period,event,load_median,load_p99,loads,host,capture,mean_issue_latency,mean_translation_latency\n");
}

TEST(filter, by_task)
{
	save_three_threads(c);
	report("--pid 100", THREADS);
	expect_rows("100,101,ann,4", "100,102,ann2,3");
	report("--tid 102,201", THREADS);
	expect_rows("100,102,ann2,3", "200,201,bob,2");
	report("--comm ann,bob", THREADS);
	expect_rows("100,101,ann,4", "200,201,bob,2");
	report("--pid 100 --tid 201", THREADS);
	expect_row_count(0);
}

TEST(filter, by_cpu)
{
	save_three_threads(c);
	report("--cpu 1-2", THREADS);
	expect_rows("100,102,ann2,3", ",,,1");
}

TEST(filter, by_time)
{
	save_three_threads(c);
	run_ok(SCRIPT "capture -F time_ns --time 0.00000125,0.00000405");
	expect_rows("1300", "4000");
	run_ok(SCRIPT "capture -F time_ns --time 0.00000515,");
	expect_rows("5200", "6000");
}

TEST(filter, exact_only)
{
	perf_switch(c, 2000, 3000, &ann, &bob);
	spe(c, .time = 2500, .pc = kernel_pc("__schedule"));
	spe(c, .time = 4000);
	c->cpu = 1;
	spe(c, .time = 5000);
	capture_save(c);
	run_ok(SCRIPT "capture -F time_ns --exact-only");
	expect_rows("4000");
}

#define TURNS 1500
#define SAMPLES_PER_TURN 20

/* Long enough to be decoded in several chunks. */
static void ping_pong(struct capture *c)
{
	const struct task *tasks[] = { &ann, &bob };

	mark_start(c, 100, &ann);
	for (uint64_t turn = 0; turn < TURNS; turn++) {
		uint64_t time = 1000 + turn * 5000;

		samples(c, time, SAMPLES_PER_TURN - 1);
		spe(c, .time = time + 3500, .pc = kernel_pc("__schedule"));
		mark_switch(c, time + 3000, time + 4000, tasks[turn % 2],
			    tasks[(turn + 1) % 2]);
		if (turn % 700 == 699)
			perf_drain(c);
	}
	mark_stop(c, 1000 + TURNS * 5000, tasks[TURNS % 2]);
}

TEST(jobs, large_report_is_whole_and_in_order)
{
	mark_start(c, 100, &ann);
	for (uint64_t i = 0; i < 60000; i++)
		spe(c, .time = 1000 + i, .pc = 0x400000 + i * 7919 % 40000 * 4);
	mark_stop(c, 100000, &ann);
	capture_save(c);

	run_ok(SCRIPT
	       "capture -F ip | sed 1d | sort | uniq -c | sort -s -k1,1nr | awk '{ print $2, $1 }' >wanted");
	for (int jobs = 1; jobs <= 4; jobs += 3) {
		run_ok("tidemark report capture --by ip -j%d >%d", jobs, jobs);
		run_ok("awk 'NR > 1 { print $2, $3 }' %d | cmp - wanted", jobs);
	}
	run_ok("cmp 1 4 && wc -l <wanted");
	expect_output("40000\n");
}

TEST(jobs, output_is_the_same_for_any_number)
{
	for (c->cpu = 0; c->cpu < 2; c->cpu++)
		ping_pong(c);
	capture_save(c);

	for (int jobs = 1; jobs <= 3; jobs++) {
		run_ok("for command in script report; do tidemark $command capture --format csv -j%d || exit; done >%d 2>&1",
		       jobs, jobs);
		run_ok("cmp 1 %d", jobs);
	}
	run_ok(SCRIPT "capture -j2 -F tid");
	expect_row_count(2 * TURNS * SAMPLES_PER_TURN);
	report("-j2 --exact-only", "tid,samples");
	expect_rows("101,28500", "201,28500");
}
