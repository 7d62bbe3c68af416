// SPDX-License-Identifier: GPL-2.0-only
/* perf's tracepoints as evidence, and when they are no whole account. */
#include "lib/tracepoints.h"
#include "test.h"

#define SCHED "tidemark sched --format csv capture "
#define TIMELINE SCHED "--timeline --tid 101 "
#define USUAL (TP(SWITCH) | TP(RUNTIME) | TP(WAKING))
#define TIMES "tid,comm,run_ns,wait_ns,blocked_ns"
#define FEATURE_TRACING_DATA 1
#define FEATURE_CMDLINE 11

#define RUNNABLE 0
#define SLEEPS 1
#define WAITS 2

static const struct task agent = { 1, 2, "agent" };

/* ann sleeps until bob wakes her, and then preempts him. */
static void add_story(struct capture *c)
{
	tp_switch(c, 1000, &idle, RUNNABLE, &ann);
	tp_switch(c, 2000, &ann, SLEEPS, &bob);
	tp_about(c, TP_WAKING, 4000, &bob, 0, &ann, 0);
	tp_switch(c, 4500, &bob, 0x100, &ann);
	tp_switch(c, 8000, &ann, SLEEPS, &bob);
	tp_switch(c, 9000, &bob, SLEEPS, &idle);
}

static void expect_story(const char *command)
{
	run_ok("%s", command);
	keep_columns(TIMES);
	expect_rows("101,ann,4500,500,3000", "201,bob,3500,4500,0");
}

static void expect_no_figures(struct capture *c, const char *why)
{
	capture_save(c);
	run_ok(SCHED);
	expect_message(why);
	keep_columns(TIMES ",seen_run_ns");
	expect_rows("101,ann,,,,0", "201,bob,,,,0");
}

static void set_command(struct capture *c, const char *line)
{
	GByteArray *to = c->features[FEATURE_CMDLINE];
	g_auto(GStrv) words = g_strsplit(line, " ", 0);

	g_byte_array_set_size(to, 0);
	put32(to, g_strv_length(words));
	for (char **word = words; *word; word++)
		perf_put_text(to, *word);
}

TEST(tracepoints, give_switches_wakeups_and_names)
{
	tp_record(c, USUAL, NEW_STATES);
	add_story(c);
	capture_save(c);
	expect_story(SCHED);
	run_ok(TIMELINE);
	keep_columns("state,other_tid");
	expect_rows("running,", "sleeping,201", "woken,201", "running,",
		    "sleeping,");
	perf_compress(c);
	capture_save(c);
	expect_story(SCHED "-j 4");
}

TEST(tracepoints, come_through_a_pipe)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_data_to_record(c, false);
	add_story(c);
	perf_save_pipe(c, "pipe");
	expect_story("cat pipe | tidemark sched --format csv -");
}

TEST(tracepoints, simpleperf_has_their_formats_inside_a_record)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_data_to_record(c, true);
	add_story(c);
	capture_save(c);
	expect_story(SCHED "--strict");
}

static void add_states(struct capture *c, const uint64_t *states, int count)
{
	for (uint64_t i = 0, time = 1000; i < (uint64_t)count;
	     i++, time += 1000) {
		tp_switch(c, time, &idle, RUNNABLE, &ann);
		tp_switch(c, time + 100, &ann, states[i], &idle);
		tp_about(c, TP_WAKING, time + 1000, &idle, IN_HARDIRQ, &ann, 0);
	}
	capture_save(c);
	run_ok(TIMELINE "| grep -v running");
	keep_columns("state");
}

TEST(tracepoints, states_of_a_new_kernel)
{
	tp_record(c, USUAL, NEW_STATES);
	add_states(c, WORDS64(WAITS, 0x80, 0x40, 0x100, 0x20), 5);
	expect_rows("uninterruptible", "sleeping", "sleeping", "preempted");
}

TEST(tracepoints, states_of_an_old_kernel)
{
	tp_record(c, USUAL, OLD_STATES);
	add_states(c, WORDS64(WAITS | 128, WAITS | 1024, 2048, 64), 4);
	expect_rows("uninterruptible", "sleeping", "preempted");
}

TEST(tracepoints, sched_wakeup_names_a_waker_only_in_its_context)
{
	static const struct task stopper = { 18, 18, "migration/0" };
	static const struct {
		const struct task *current;
		uint8_t flags;
		int target;
	} wakeups[] = { { &bob, 0, 0 },
			{ &bob, IN_HARDIRQ, 0 },
			{ &stopper, 0, 0 },
			{ &idle, 0, 0 },
			{ &bob, IN_HARDIRQ, 1 } };

	tp_record(c, TP(SWITCH) | TP(WAKEUP), NEW_STATES);
	tp_switch(c, 500, &idle, RUNNABLE, &ann);
	for (size_t i = 0; i < G_N_ELEMENTS(wakeups); i++) {
		const struct task *current = wakeups[i].current;

		tp_switch(c, 1000 * i + 1000, &ann, SLEEPS, current);
		tp_about(c, TP_WAKEUP, 1000 * i + 1100, current,
			 wakeups[i].flags, &ann, wakeups[i].target);
		tp_switch(c, 1000 * i + 1200, current, RUNNABLE, &ann);
	}
	capture_save(c);
	run_ok("tidemark sched capture --timeline --tid 101 | grep -o '^#\\|slept.*' | sed '1i\\\\'");
	expect_rows("slept, until bob* woke it", "slept", "slept", "slept",
		    "slept, until an interrupt woke it");
}

static void add_interrupts(struct capture *c, unsigned int set)
{
	tp_record(c, USUAL | set, NEW_STATES);
	add_story(c);
	for (int which = TP_IRQ_ENTRY; which < TRACEPOINTS; which++)
		if (set & 1 << which)
			tp_irq(c, which, 5000 + 100 * which, &ann);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns("run_ns,irq_ns");
}

TEST(tracepoints, give_interrupts)
{
	add_interrupts(c, TP_IRQS);
	expect_rows("4300,200");
	run_ok(SCRIPT "capture --fields trace --event irq_handler_entry");
	expect_rows("irq=3 name=eth0");
}

TEST(tracepoints, entries_without_exits_give_no_interrupts)
{
	add_interrupts(c, TP_IRQS & ~TP(IRQ_EXIT));
	expect_rows("4500,");
	expect_message("*irq_ns needs*");
}

TEST(tracepoints, of_one_command_give_no_figures)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_attr(c, TP_SWITCH)->enable_on_exec = 1;
	add_story(c);
	expect_no_figures(c, "*some tasks only*");
}

TEST(tracepoints, with_a_period_give_no_figures)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_attr(c, TP_SWITCH)->sample_period = 2;
	add_story(c);
	expect_no_figures(c, "*was sampled*");
}

TEST(tracepoints, that_were_throttled_give_no_figures)
{
	GByteArray *body = g_byte_array_new();

	tp_record(c, USUAL, NEW_STATES);
	add_story(c);
	put64(body, 5000);
	put64(body, EVENT_ID(tp_event(c, TP_SWITCH), 0));
	put64(body, 0);
	perf_add(c, PERF_RECORD_THROTTLE, 0, 5000, &ann, body);
	expect_no_figures(c, "*throttled*");
}

TEST(tracepoints, with_a_filter_give_no_figures)
{
	tp_record(c, USUAL, NEW_STATES);
	add_story(c);
	set_command(c,
		    "perf record -a -e sched:sched_switch --filter prev_pid>9");
	expect_no_figures(c, "*with a filter*");
	set_command(c, "perf sched record -G box");
	expect_no_figures(c, "*with a filter*");
	set_command(
		c,
		"perf sched record -e kmem:kfree --filter ptr>9 -- test --filter x");
	capture_save(c);
	expect_story(SCHED);
}

TEST(tracepoints, sampled_wakeups_give_no_waits)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_attr(c, TP_WAKING)->freq = 1;
	add_story(c);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns(TIMES);
	expect_rows("101,ann,4500,,");
}

TEST(tracepoints, of_some_cpus_give_only_what_was_seen)
{
	tp_record(c, USUAL, NEW_STATES);
	add_story(c);
	capture_save(c);
	set_int(c->features[FEATURE_NRCPUS], 4, MAX_CPUS + 1, 4);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns(TIMES ",seen_run_ns");
	expect_rows("101,ann,,,,4500");
}

TEST(tracepoints, a_loss_empties_figures_for_its_time)
{
	tp_record(c, USUAL, NEW_STATES);
	add_story(c);
	c->cpu = 1;
	tp_switch(c, 3000, &cyd, SLEEPS, &idle);
	perf_lost(c, 3500, &idle, 2);
	tp_switch(c, 3600, &idle, RUNNABLE, &cyd);
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns(TIMES);
	expect_rows("101,ann,,,");
	run_ok(SCHED "--tid 101 --time 0.000004,0.000009");
	keep_columns(TIMES);
	expect_rows("101,ann,3500,500,1000");
}

/* cyd stands for perf, which starts and stops one CPU after the other. */
TEST(tracepoints, count_only_while_all_cpus_record)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_switch(c, 1000, &cyd, WAITS, &idle);
	tp_switch(c, 2000, &idle, RUNNABLE, &ann);
	tp_switch(c, 7000, &ann, RUNNABLE, &cyd);
	c->cpu = 1;
	tp_switch(c, 3000, &cyd, SLEEPS, &bob);
	tp_switch(c, 9000, &bob, RUNNABLE, &cyd);
	capture_save(c);
	run_ok(SCHED "--tid 101,201");
	keep_columns("tid,run_ns,lifetime_ns");
	expect_rows("101,4000,4000", "201,4000,4000");
}

TEST(tracepoints, accounts_date_the_run_after_a_hidden_task)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_switch(c, 100000, &idle, RUNNABLE, &agent);
	tp_about(c, TP_RUNTIME, 700000, &ann, 0, &ann, 200000);
	tp_switch(c, 700000, &ann, SLEEPS, &agent);
	tp_switch(c, 900000, &cyd, SLEEPS, &idle);
	c->cpu = 1;
	tp_about(c, TP_RUNTIME, 500000, &bob, 0, &ann, 300000);
	capture_save(c);
	run_ok(SCHED "--tid 2,101,301");
	keep_columns("tid,run_ns");
	expect_rows("101,500000", "2,", "301,");
}

TEST(tracepoints, in_a_pid_namespace_give_the_ids_that_perf_knows)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_tid_offset = 100;
	add_story(c);
	capture_save(c);
	expect_story(SCHED);
}

TEST(tracepoints, add_wakeups_to_switch_records)
{
	tp_record(c, USUAL, NEW_STATES);
	c->lacks_switch_records = false;
	add_story(c);
	perf_switch(c, 1000, 1100, &idle, &ann);
	perf_switch(c, 2000, 2100, &ann, &bob);
	perf_switch(c, 4500, 4600, &bob, &ann);
	perf_switch(c, 8000, 8100, &ann, &bob);
	perf_set_feature(c, FEATURE_OSRELEASE, "6.1");
	capture_save(c);
	run_ok(SCHED "--tid 101");
	keep_columns(TIMES);
	expect_rows("101,ann,4300,700,3000");
}

static void add_trace(struct capture *c)
{
	tp_record(c, USUAL, NEW_STATES);
	c->lacks_trace = false;
	add_story(c);
	for (uint64_t time = 500; time < 12000; time += 2500)
		spe(c, .time = time, .pc = USER_PC);
}

TEST(tracepoints, own_trace_while_they_were_recorded)
{
	add_trace(c);
	capture_save(c);
	run_ok(SCRIPT "capture --event spe --fields tid,confidence");
	expect_rows(",unknown", "201,exact", "101,exact", "*,ambiguous",
		    ",unknown");
}

TEST(tracepoints, with_a_filter_own_no_trace)
{
	add_trace(c);
	set_command(c, "perf record -a -e sched:* --exclude-perf");
	capture_save(c);
	run_ok(SCRIPT "capture --event spe --fields confidence");
	expect_rows("unknown", "unknown", "unknown", "unknown", "unknown");
}

TEST(tracepoints, script_prints_their_fields_as_text)
{
	tp_record(c, USUAL, NEW_STATES);
	tp_about(c, TP_WAKING, 1000, &bob, 0,
		 &(struct task){ 7, 7, "a\",\033b" }, -1);
	perf_sample(c, 2000, &ann, USER_PC);
	capture_save(c);
	run_ok("tidemark script capture --format jsonl --fields trace");
	expect_output(
		"{\"trace\":\"comm=a\\\",\\u001bb pid=7 target_cpu=-1\"}\n"
		"{\"trace\":null}\n");
	run_ok("tidemark script capture --fields trace");
	expect(!strchr(last.out, '\033'), "no control character");
}

TEST(tracepoints, damaged_formats_cost_no_sample)
{
	static const char bytes[] = "\0\n\t[](*;:9 \xff";
	GByteArray *data = c->features[FEATURE_TRACING_DATA];
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	tp_record(c, TP(SWITCH) | TP(WAKING), NEW_STATES);
	add_story(c);
	for (int round = 0; round < 40; round++) {
		uint8_t *at = data->data +
			      g_rand_int_range(random, 0, (int)data->len);
		uint8_t sound = *at;

		*at = bytes[round % (sizeof(bytes) - 1)];
		capture_save(c);
		*at = sound;
		run_ok(SCRIPT "capture --fields time_ns,trace");
		expect_row_count(6);
		expect_no_message("*libtraceevent*");
	}
}
