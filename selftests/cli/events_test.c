// SPDX-License-Identifier: GPL-2.0-only
/* Periods, several events in one file, and what the filters tell. */
#include "test.h"

#define FOLDED "tidemark export --format folded capture "

static int add_event(struct capture *c, const char *name, uint64_t fields)
{
	return perf_add_event(
		c, name,
		(struct perf_event_attr){ .sample_type = fields,
					  .read_format = PERF_FORMAT_GROUP |
							 PERF_FORMAT_ID });
}

static void save_two_events(struct capture *c)
{
	int cycles = add_event(c, "cycles:u", PERF_SAMPLE_PERIOD);
	int misses = add_event(c, "cpu/event=1,umask=2/", PERF_SAMPLE_PERIOD);

	for (int i = 0; i < 3; i++)
		perf_sample_with(c, cycles, 1000, &ann, 20);
	perf_sample_with(c, cycles, 2000, &bob, 940);
	perf_sample_with(c, misses, 3000, &ann, 7);
	capture_save(c);
}

TEST(events, sample_weighs_its_period_within_its_event)
{
	save_two_events(c);
	run_ok("tidemark report --format jsonl capture");
	expect(strstr(last.out, "\"tid\":101") &&
		       strstr(last.out, "\"percent\":100.0000,\"samples\":1,"),
	       "the second event apart");
	run_ok(REPORT "capture --event cycles");
	keep_columns("tid,percent,samples,period,event");
	expect_rows("201,94.0000,1,940,cycles:u", "101,6.0000,3,60,cycles:u");
}

TEST(events, weights_add_up_beyond_32_bits)
{
	int cycles = add_event(c, "cycles", PERF_SAMPLE_PERIOD);

	for (int i = 0; i < 3; i++)
		perf_sample_with(c, cycles, 1000, &ann, 3000000000ULL);
	perf_sample_with(c, cycles, 2000, &bob, 1ULL << 40);
	capture_save(c);
	run_ok(REPORT "capture");
	keep_columns("tid,period");
	expect_rows("201,1099511627776", "101,9000000000");
}

TEST(events, option_takes_names_lists_and_parts)
{
	save_two_events(c);
	run_ok(SCRIPT "capture -F period --event cpu/event=1,umask=2/");
	expect_rows("7");
	run_ok(SCRIPT "capture --event cycles:u,cpu");
	expect_row_count(5);
	run(SCRIPT "capture --event cyc");
	expect_status(2);
	expect_message(
		"no event is called 'cyc'; the capture has cycles:u, cpu/");
}

TEST(events, folded_holds_one)
{
	save_two_events(c);
	run_ok(FOLDED);
	expect_output(
		"[unknown]-100/101;[unknown] 60\n[unknown]-200/201;[unknown] 940\n");
	expect_message("only the first of cycles:u, cpu/*--event");
	run_ok(FOLDED "--event cpu");
	expect_output("[unknown]-100/101;[unknown] 7\n");
}

TEST(events, trace_and_samples_stay_apart)
{
	perf_switch(c, 100, 200, &idle, &ann);
	spe(c, .time = 1000, .pc = USER_PC);
	perf_sample_with(c, add_event(c, "cycles", PERF_SAMPLE_PERIOD), 1000,
			 &ann, 5);
	capture_save(c);
	run_ok(REPORT "capture");
	keep_columns("tid,percent,event");
	expect_rows("101,100.0000,spe", "101,100.0000,cycles");
}

/* There are enough reads for several threads to share. */
TEST(events, members_of_a_group_weigh_their_differences)
{
	int leader = add_event(c, "switches", PERF_SAMPLE_READ);
	int member = add_event(c, "cycles", PERF_SAMPLE_READ);
	uint64_t cycles = 0;

	for (uint64_t i = 1; i <= 20000; i++) {
		cycles += i % 2 ? 3 : 1;
		perf_sample_with(c, leader, i, i % 2 ? &ann : &bob, 2, i,
				 EVENT_ID(leader, 0), cycles,
				 EVENT_ID(member, 0));
	}
	capture_save(c);
	run_ok(REPORT "capture -j 2");
	keep_columns("tid,period,event");
	expect_rows("101,10000,switches", "201,10000,switches",
		    "101,30000,cycles", "201,10000,cycles");
	run_ok(SCRIPT "capture -F tid");
	expect_row_count(20000);
}

TEST(events, sample_names_its_cgroup)
{
	GByteArray *body = g_byte_array_new();

	put64(body, 77);
	put_string(body, "/web");
	perf_add(c, PERF_RECORD_CGROUP, 0, 0, &idle, body);
	perf_sample_with(c, add_event(c, "cycles", PERF_SAMPLE_CGROUP), 1000,
			 &ann, 77);
	capture_save(c);
	run_ok(REPORT "capture --by cgroup");
	keep_columns("cgroup");
	expect_rows("/web");
}

TEST(events, samples_that_a_filter_dropped_are_no_loss)
{
	GByteArray *body = g_byte_array_new();

	put64(body, 9);
	perf_add(c, PERF_RECORD_LOST_SAMPLES, 1 << 15, 0, &idle, body);
	capture_save(c);
	run_ok(REPORT "capture --strict");
	expect_no_message("loss");
}

TEST(events, time_that_misses_gives_the_range)
{
	perf_sample(c, 50000000000, &ann, USER_PC);
	perf_sample(c, 51500000000, &ann, USER_PC);
	capture_save(c);
	run(SCRIPT "capture --time 50000000000,51000000000");
	expect_status(2);
	expect_message(
		"not nanoseconds: the capture runs from 50.000000000 to 51.500000000");
	run_ok(SCRIPT "capture --time 1,2");
	expect_message("no row lies within --time: the capture runs from 50.0");
	run_ok(SCRIPT "capture --time 50,51");
	expect_no_message("--time");
}

TEST(events, exact_only_tells_the_share_that_it_drops)
{
	mark_start(c, 2000, &ann);
	mark_stop(c, 9000, &ann);
	for (int i = 0; i < 4; i++)
		spe(c, .time = 1000 + 2000 * i, .pc = USER_PC);
	capture_save(c);
	run_ok(REPORT "capture --exact-only");
	expect_message(
		"--exact-only left out 25% of the weight of the spe rows");
}

TEST(events, cpu_over_the_limit_is_refused)
{
	c->cpu = 8199;
	perf_sample(c, 1000, &ann, USER_PC);
	c->cpu = 0;
	capture_save(c);
	run(REPORT "capture");
	expect_status(1);
	expect_message("CPU 8199 is over the limit of 8192");
}
