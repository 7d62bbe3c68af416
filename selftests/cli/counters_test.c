// SPDX-License-Identifier: GPL-2.0-only
/* tidemark counters, on made-up reads of a group. */
#include "test.h"

#define COUNTERS "tidemark counters --format csv "
#define MEMBERS 3
#define ID(member, cpu) (0x3000 + (member)*MAX_CPUS + (cpu))
#define RECORD_ATTR 64

static const struct task reaped = { UINT32_MAX, UINT32_MAX, NULL };

/* A leader, cycles, and instructions unless a test changes that. */
static struct {
	struct perf_event_attr attrs[MEMBERS];
	uint64_t values[MAX_CPUS][MEMBERS];
	uint64_t off_pmu;
	uint64_t disabled;
	uint64_t stall; /* between the stamp and the read */
} group;

static void open_group(uint64_t leader)
{
	memset(&group, 0, sizeof(group));
	for (int i = 0; i < MEMBERS; i++)
		group.attrs[i] = (struct perf_event_attr){
			.type = i ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
			.size = sizeof(struct perf_event_attr),
			.config = i ? i - 1U : leader,
			.sample_period = !i,
			.sample_type = PERF_SAMPLE_IDENTIFIER |
				       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
				       PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
		};
}

/* Adds the group to the events of the capture; reads may follow. */
static void declare(struct capture *c)
{
	for (int i = 0; i < MEMBERS; i++) {
		g_autoptr(GByteArray) body = g_byte_array_new();

		put(body, &group.attrs[i], sizeof(group.attrs[i]));
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			put64(body, ID(i, cpu));
		perf_put_record(c->records, RECORD_ATTR, 0, body);
	}
}

static void count_at_switches(struct capture *c)
{
	open_group(PERF_COUNT_SW_CONTEXT_SWITCHES);
	declare(c);
}

/* The members have counted so much more when @task reads them. */
static void read_group(struct capture *c, uint64_t time,
		       const struct task *task, uint64_t leader, uint64_t first,
		       uint64_t second)
{
	const uint64_t more[MEMBERS] = { leader, first, second };
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, ID(0, c->cpu));
	put32(body, task->pid);
	put32(body, task->tid);
	put64(body, time);
	put64(body, c->cpu);
	put64(body, MEMBERS);
	if (group.attrs[0].read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) {
		uint64_t enabled = time + group.stall - group.disabled;

		put64(body, enabled);
		put64(body, enabled - group.off_pmu);
	}
	for (int i = 0; i < MEMBERS; i++) {
		put64(body, group.values[c->cpu][i] += more[i]);
		put64(body, ID(i, c->cpu));
	}
	perf_put_record(c->records, PERF_RECORD_SAMPLE, 0, body);
}

static void throttle(struct capture *c, uint32_t type, uint64_t time)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, time);
	put64(body, ID(0, c->cpu));
	put64(body, ID(0, c->cpu));
	put64(body, 0);
	put64(body, time);
	put64(body, c->cpu);
	put64(body, ID(0, c->cpu));
	perf_put_record(c->records, type, 0, body);
}

static void keep_cycles(const char *options, const char *columns)
{
	run_ok(COUNTERS "capture %s >rows", options);
	run_ok("grep -e ^pid -e ',cycles,' rows");
	keep_columns(columns);
}

static void cycles_of(struct capture *c, const char *columns)
{
	capture_save(c);
	keep_cycles("", columns);
}

static void name_threads(struct capture *c)
{
	perf_comm(c, &ann);
	perf_comm(c, &bob);
}

TEST(counters, each_turn_goes_to_the_thread_that_leaves)
{
	count_at_switches(c);
	name_threads(c);
	read_group(c, 1000, &ann, 1, 100, 50);
	read_group(c, 2000, &idle, 1, 7, 7);
	read_group(c, 3000, &bob, 1, 40, 80);
	c->cpu = 1;
	read_group(c, 1500, &ann, 1, 300, 50);
	cycles_of(c, "comm,kind,count");
	expect_rows("ann,thread,400", "bob,thread,40", "swapper,idle,7");
	keep_cycles("--cpu 0 --comm ann", "comm,count");
	expect_rows("ann,100");
	run_ok(COUNTERS "capture --strict | grep -e ^pid -e instructions");
	keep_columns("count,ratio,per");
	expect_rows("100,0.2500,cycles", "80,2.0000,cycles", "7,1.0000,cycles");
	expect_message("switch-out point");
}

TEST(counters, a_process_sums_its_threads)
{
	const struct task leader = { ann.pid, ann.pid, "leader" };

	count_at_switches(c);
	name_threads(c);
	perf_comm(c, &leader);
	read_group(c, 1000, &leader, 1, 100, 0);
	read_group(c, 2000, &ann, 1, 20, 0);
	capture_save(c);
	keep_cycles("--by process", "comm,count");
	expect_rows("leader,120");
}

TEST(counters, broken_stretches_go_to_nobody)
{
	count_at_switches(c);
	name_threads(c);
	read_group(c, 1000, &ann, 1, 1, 0);
	read_group(c, 2000, &ann, 3, 20, 0);
	perf_lost(c, 2500, &ann, 1);
	read_group(c, 3000, &ann, 1, 300, 0);
	group.off_pmu = 1;
	read_group(c, 4000, &ann, 1, 4000, 0);
	read_group(c, 5000, &reaped, 1, 50000, 0);
	read_group(c, 6000, &ann, 1, 2, 0);
	group.values[0][1] = 0;
	read_group(c, 7000, &ann, 1, 6, 0);
	cycles_of(c, "comm,kind,cause,count");
	expect_rows("ann,thread,,3", ",unattributed,lost,320",
		    ",unattributed,off-pmu,4000", ",unattributed,reset,6",
		    ",unattributed,nameless,50000");
	run(COUNTERS "capture --strict");
	expect_status(1);
}

TEST(counters, twins_tell_skew_from_throttling)
{
	open_group(PERF_COUNT_SW_CPU_CLOCK);
	group.attrs[0].enable_on_exec = 1;
	group.attrs[2].config = PERF_COUNT_HW_CPU_CYCLES;
	declare(c);
	name_threads(c);
	read_group(c, 1000, &ann, 9, 100, 103);
	throttle(c, PERF_RECORD_THROTTLE, 1900);
	read_group(c, 2000, &ann, 9, 20, 20);
	throttle(c, PERF_RECORD_UNTHROTTLE, 2900);
	read_group(c, 3000, &ann, 9, 30, 930);
	read_group(c, 4000, &ann, 9, 100, 98);
	cycles_of(c, "comm,cause,count");
	expect_rows("ann,,200", ",throttled,50");
	run_ok(COUNTERS "capture");
	expect_message(
		"cycles#2 * by 901: 900 from throttling, 0 * 1 from read skew (at most 3 ");
}

TEST(counters, markers_name_the_reaped_and_show_hidden_switches)
{
	count_at_switches(c);
	name_threads(c);
	mark_start(c, 100, &ann);
	mark_switch(c, 900, 1300, &ann, &bob);
	read_group(c, 1000, &ann, 1, 300, 0);
	mark_switch(c, 1900, 2300, &bob, &ann);
	read_group(c, 2000, &reaped, 1, 20, 0);
	mark_switch(c, 2900, 3300, &ann, &cyd);
	mark_switch(c, 3900, 4500, &cyd, &ann);
	read_group(c, 4000, &cyd, 1, 1, 0);
	mark_stop(c, 8000, &ann);
	cycles_of(c, "comm,cause,count");
	expect_rows("ann,,300", "bob,,20", ",off-pmu,1");
	run_ok(COUNTERS "capture");
	expect_message("within 300 ns * 500 ns at most");
}

TEST(counters, markers_with_an_error_name_the_reaped_and_show_no_more)
{
	c->stamp_error = 3000;
	count_at_switches(c);
	name_threads(c);
	mark_start(c, 100, &ann);
	read_group(c, 10000, &ann, 1, 300, 0);
	mark_switch(c, 12000, 12000, &ann, &bob);
	mark_exit(c, 15000, &bob);
	read_group(c, 20000, &reaped, 1, 20, 0);
	mark_switch(c, 22000, 22000, &bob, &ann);
	read_group(c, 30000, &ann, 1, 1, 0);
	mark_switch(c, 30000, 30000, &ann, &cyd);
	mark_stop(c, 80000, &cyd);
	cycles_of(c, "comm,cause,count");
	expect_rows("ann,,301", "bob,,20");
}

TEST(counters, another_leader_needs_proof_of_one_turn)
{
	open_group(PERF_COUNT_SW_CPU_CLOCK);
	declare(c);
	name_threads(c);
	mark_start(c, 100, &ann);
	read_group(c, 1000, &ann, 9, 1, 0);
	read_group(c, 2000, &ann, 9, 20, 0);
	mark_switch(c, 2100, 2200, &ann, &bob);
	mark_switch(c, 2500, 2600, &bob, &ann);
	read_group(c, 3000, &ann, 9, 300, 0);
	mark_stop(c, 8000, &ann);
	cycles_of(c, "comm,cause,count");
	expect_rows("ann,,20", ",shared,301");
	keep_cycles("--ignore markers", "comm,cause,count");
	expect_rows(",shared,321");
}

TEST(counters, without_running_time_a_turn_is_ambiguous)
{
	open_group(PERF_COUNT_SW_CONTEXT_SWITCHES);
	group.attrs[0].read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	declare(c);
	read_group(c, 1000, &ann, 1, 100, 0);
	cycles_of(c, "count,ambiguous");
	expect_rows("100,100");
	keep_cycles("--exact-only", "count");
	expect_row_count(0);
}

TEST(counters, children_that_inherit_count_from_zero)
{
	open_group(PERF_COUNT_SW_CPU_CLOCK);
	group.attrs[0].enable_on_exec = 1;
	group.attrs[0].inherit = 1;
	declare(c);
	name_threads(c);
	read_group(c, 1000, &ann, 9, 100, 0);
	memset(group.values, 0, sizeof(group.values));
	read_group(c, 2000, &bob, 1, 150, 0);
	cycles_of(c, "comm,count");
	expect_rows("ann,100", "bob,150");
}

static void save_intervals(const struct capture *c, const char *header)
{
	g_autofree char *text = g_strdup_printf(
		"%s\ncpu\t0\t0\ncpu\t1\t1\nlater\tkind\n"
		"read\t%" G_GUINT64_FORMAT
		"\t50\ncount\t0\tenergy\t9\t\t100.00\n"
		"read\t%" G_GUINT64_FORMAT "\t70\n"
		"count\t0\tenergy\t1.29\tJoules\t50.00\ncount\t1\treads\t7\t\t100.00\n"
		"count\t0\tcut",
		header, capture_counter(c, 2000), capture_counter(c, 4000));

	save_data("capture/intervals", text, strlen(text));
}

TEST(counters, intervals_list_who_ran_on_the_socket)
{
	g_autofree char *both = g_strdup_printf(
		"71,0,energy,1.2900,Joules,50.0000,%u %u", bob.tid, cyd.tid);

	count_at_switches(c);
	mark_start(c, 100, &ann);
	mark_switch(c, 900, 1000, &ann, &bob);
	mark_switch(c, 2900, 3000, &bob, &cyd);
	mark_switch(c, 4900, 5000, &cyd, &ann);
	mark_stop(c, 8000, &ann);
	capture_save(c);
	save_intervals(c, "tidemark intervals 1");
	run_ok(COUNTERS "capture --by interval");
	expect_message("cut short");
	run_ok(COUNTERS "capture --by interval | cut -d, -f3-");
	expect_rows(both, "71,1,reads,7,,100.0000,?");

	save_intervals(c, "tidemark intervals 2");
	run(COUNTERS "capture --by interval");
	expect_status(1);
	expect_message("later tidemark");
}

TEST(counters, refusals_name_the_cause)
{
	count_at_switches(c);
	capture_save(c);
	run(COUNTERS "capture --command");
	expect_status(1);
	expect_message("does not name a command");
	run(COUNTERS "capture --by interval");
	expect_status(1);
	expect_message("has no intervals");
	run(COUNTERS "capture --by symbol");
	expect_status(2);
	run("tidemark record --count cycles -p 1");
	expect_status(2);
	expect_message("whole CPUs");
}

TEST(counters, intervals_with_returns_for_line_ends)
{
	count_at_switches(c);
	capture_save(c);
	save_intervals(c, "tidemark intervals 1");
	run_ok("sed -i '$d' capture/intervals && tr '\\n' '\\r' <capture/intervals >cr && mv cr capture/intervals");
	run_ok(COUNTERS "capture --by interval --strict");
	expect_row_count(2);
}

TEST(counters, group_that_perf_has_split_is_named)
{
	int split = perf_add_event(
		c, "cpu_core/cycles/",
		(struct perf_event_attr){ .sample_type = PERF_SAMPLE_READ,
					  .read_format = PERF_FORMAT_ID });

	count_at_switches(c);
	read_group(c, 1000, &ann, 1, 10, 10);
	perf_sample_with(c, split, 2000, &bob, 500, EVENT_ID(split, 0));
	capture_save(c);
	run_ok(COUNTERS "capture");
	expect_message(
		"group of cpu_core/cycles/ is not read at switches*split");
}

TEST(counters, pause_of_the_group_is_time_off_the_pmu)
{
	count_at_switches(c);
	read_group(c, 1000, &ann, 1, 10, 10);
	group.disabled = 5000000;
	read_group(c, 9000000, &bob, 1, 10, 10);
	capture_save(c);
	run_ok(COUNTERS "capture");
	expect_message("1 differences that span time off the PMU");
}

#define MS UINT64_C(1000000)

static void read_late(struct capture *c, uint64_t time, const struct task *task,
		      uint64_t stall, uint64_t cycles)
{
	group.stall = stall;
	read_group(c, time, task, 1, cycles, 0);
}

TEST(counters, late_read_is_no_pause)
{
	count_at_switches(c);
	name_threads(c);
	read_late(c, 1 * MS, &ann, 0, 1);
	read_late(c, 1000 * MS, &bob, 3 * MS, 20);
	read_late(c, 1004 * MS, &ann, 2 * MS, 300);
	read_late(c, 1007 * MS, &bob, 0, 4000);
	cycles_of(c, "comm,cause,count");
	expect_rows("bob,,4020", "ann,,301");
}

TEST(counters, late_first_read_is_no_loss)
{
	count_at_switches(c);
	name_threads(c);
	read_late(c, 1 * MS, &ann, 3 * MS, 1);
	read_late(c, 5 * MS, &bob, 0, 20);
	read_late(c, 6 * MS, &ann, 0, 300);
	capture_save(c);
	keep_cycles("--strict", "comm,cause,count,ambiguous");
	expect_rows("ann,,301,0", "bob,,20,20");
}

TEST(counters, late_read_hides_no_later_pause)
{
	count_at_switches(c);
	name_threads(c);
	read_late(c, 1 * MS, &ann, 0, 1);
	read_late(c, 2 * MS, &bob, 8 * MS, 20);
	read_late(c, 11 * MS, &ann, 0, 300);
	group.disabled = 2 * MS;
	read_late(c, 14 * MS, &bob, 0, 4000);
	cycles_of(c, "comm,cause,count");
	expect_rows("ann,,301", "bob,,20", ",off-pmu,4000");
}

TEST(counters, faster_clock_of_the_group_hides_no_pause)
{
	count_at_switches(c);
	for (uint64_t second = 1; second <= 20; second++)
		read_late(c, second * 1000 * MS, &ann, second * MS / 2, 1);
	group.disabled = 3 * MS;
	read_group(c, 20005 * MS, &ann, 1, 700, 0);
	cycles_of(c, "cause,count");
	expect_rows(",20", "off-pmu,700");
}

TEST(counters, marker_shows_that_a_first_read_was_late)
{
	count_at_switches(c);
	name_threads(c);
	mark_start(c, 100, &ann);
	mark_switch(c, 1 * MS - 100, 4 * MS + 300, &ann, &bob);
	read_late(c, 1 * MS, &ann, 3 * MS, 1);
	mark_switch(c, 5 * MS - 100, 5 * MS + 300, &bob, &ann);
	read_late(c, 5 * MS, &bob, 0, 20);
	group.disabled = 2 * MS;
	mark_switch(c, 9 * MS - 100, 9 * MS + 300, &ann, &bob);
	read_late(c, 9 * MS, &ann, 0, 300);
	mark_stop(c, 10 * MS, &bob);
	cycles_of(c, "comm,cause,count");
	expect_rows("bob,,20", "ann,,1", ",off-pmu,300");
}
