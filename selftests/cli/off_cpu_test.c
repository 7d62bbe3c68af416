// SPDX-License-Identifier: GPL-2.0-only
/* Profiles that are weighted by time. */
#include "lib/tracepoints.h"
#include "test.h"

#define FOLDED "tidemark export capture --symfs root --format folded "
#define OFF_CPU FOLDED "--event off-cpu --tid 101 "
#define WALL FOLDED "--event wall --tid 101 "

#define WORK USER_PC
#define WAIT (USER_PC + FUNCTION_SIZE)
#define MAIN (USER_PC + 2 * FUNCTION_SIZE)

static void load_program(struct capture *c)
{
	elf_save("root/prog", 0x400000, LIST("work", "wait", "main", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x3000, "/prog");
}

/* ann runs for 4,000 ns. It is preempted for 2,000, and sleeps for 1,500 before it waits for 500. */
static void mark_history(struct capture *c)
{
	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	load_program(c);
	mark_start(c, 1000, &ann);
	mark_switch(c, 2000, 2000, &ann, &bob);
	mark_switch(c, 4000, 4000, &bob, &ann);
	mark_sleep(c, 5000, WAIT);
	mark_switch_flagged(c, 5000, 5000, &ann, &bob, MARK_SLEEPS);
	mark_wakeup(c, 6500, &bob, &ann);
	mark_switch(c, 7000, 7000, &bob, &ann);
	mark_stop(c, 9000, &ann);
}

static void save_waits(struct capture *c)
{
	mark_history(c);
	mark_wait(c, 2000, 4000, &ann,
		  (struct marked_wait){
			  .stack = IPS(PERF_CONTEXT_USER, WORK, MAIN) });
	mark_throttle(c, 2000, 3200, &ann, "/web");
	mark_wait(c, 5000, 7000, &ann,
		  (struct marked_wait){ .stack = IPS(PERF_CONTEXT_KERNEL,
						     kernel_pc("vfs_read"),
						     PERF_CONTEXT_USER, WAIT,
						     MAIN) });
	mark_stack_sample(c, 1500, &ann, 1000, IPS(PERF_CONTEXT_USER, MAIN));
	for (uint64_t time = 7500; time < 9000; time += 1000)
		mark_stack_sample(c, time, &ann, 1000,
				  IPS(PERF_CONTEXT_USER, WORK, MAIN));
	capture_save(c);
}

TEST(off_cpu, time_lies_under_the_stack_of_its_wait)
{
	save_waits(c);
	run_ok(OFF_CPU);
	expect_output("ann-100/101;main;wait;vfs_read_[k] 1500\n"
		      "ann-100/101;main;wait;vfs_read_[k];[cpu-wait] 500\n"
		      "ann-100/101;main;work;[cpu-wait] 800\n"
		      "ann-100/101;main;work;[throttled] 1200\n");
	expect_no_message("rows|no trace|no stacks");
	run_ok(OFF_CPU "--time 0.0000068,");
	expect_output("ann-100/101;main;wait;vfs_read_[k];[cpu-wait] 200\n");
}

TEST(off_cpu, without_waits_a_sleep_has_its_function)
{
	mark_history(c);
	capture_save(c);
	run_ok(OFF_CPU);
	expect_output("ann-100/101;[no-stack];[cpu-wait] 2000\n"
		      "ann-100/101;wait 1500\n"
		      "ann-100/101;wait;[cpu-wait] 500\n");
	expect_message("no stacks of waits");
	run_ok(WALL "| grep running");
	expect_output("ann-100/101;[running] 4000\n");
}

TEST(off_cpu, wall_divides_the_runs_by_the_samples)
{
	save_waits(c);
	run_ok(WALL "| grep -v '\\]'");
	expect_output("ann-100/101;main 1333\nann-100/101;main;work 2667\n");
	run_ok(WALL "--time 0.000007,");
	expect_output("ann-100/101;main;work 2000\n");
}

static void add_sample(struct capture *c, const char *name, uint64_t config)
{
	int event = perf_add_event(
		c, name,
		(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					  .config = config,
					  .sample_type = PERF_SAMPLE_PERIOD });

	perf_sample_with(c, event, 1500, &ann, 7);
}

TEST(off_cpu, wall_takes_only_samples_that_measure_time)
{
	c->lacks_trace = true;
	mark_history(c);
	add_sample(c, "faults", PERF_COUNT_SW_PAGE_FAULTS);
	add_sample(c, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	capture_save(c);
	run_ok(WALL "| grep -v wait");
	expect_output("ann-100/101;work 4000\n");
	run_ok(WALL "--event faults | grep -v wait");
	expect_output("ann-100/101;[running] 4000\n");
}

TEST(off_cpu, an_event_of_that_name_goes_first)
{
	mark_history(c);
	add_sample(c, "off-cpu", PERF_COUNT_SW_BPF_OUTPUT);
	capture_save(c);
	run_ok(OFF_CPU);
	expect_output("ann-100/101;work 7\n");
}

TEST(off_cpu, what_is_not_known_has_a_frame)
{
	c->info_flags = INFO_STATES;
	mark_start(c, 1000, &ann);
	mark_switch_flagged(c, 2000, 2000, &ann, &bob, MARK_SLEEPS);
	mark_lost(c, 4000, 5000, 2);
	mark_switch(c, 7000, 7000, &bob, &ann);
	mark_stop(c, 9000, &ann);
	capture_save(c);
	run_ok(WALL "| cut -d' ' -f1");
	expect_output("ann-100/101;[no-stack];[blocked-or-cpu-wait]\n"
		      "ann-100/101;[running]\nann-100/101;[unseen]\n");
	run_ok(WALL "| awk '{ sum += $2 } END { print sum }'");
	expect_output("8000\n");
	run_ok(OFF_CPU "| cut -d' ' -f1");
	expect_output("ann-100/101;[no-stack];[blocked-or-cpu-wait]\n");
	expect_message("that time is left out");
}

TEST(off_cpu, it_needs_switches_and_stacks)
{
	c->lacks_switch_records = true;
	add_sample(c, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	capture_save(c);
	run(OFF_CPU);
	expect_status(1);
	expect_message("no markers or switch records");
	run("tidemark export capture --format perfetto --event wall");
	expect_status(2);
	expect_message("no event is called 'wall'");
}

TEST(off_cpu, pprof_has_nanoseconds)
{
	if (!require_program("go"))
		return;
	save_waits(c);
	run_ok("tidemark export capture --symfs root --format pprof --event wall --tid 101 -o out");
	run_ok("go tool pprof -symbolize=none -raw out | grep -x wall/nanoseconds");
	run_ok("go tool pprof -symbolize=none -top -unit ns out >top");
	run_ok("grep 'of 8000ns total' top && grep '^ *1200ns .*throttled' top");
}

/* @state is 1 for a sleep. A call chain comes before the raw sample. */
static void switch_in_read(struct capture *c, uint64_t time,
			   const struct task *prev, uint32_t state,
			   const struct task *next)
{
	const uint64_t *ips = IPS(PERF_CONTEXT_KERNEL, kernel_pc("__schedule"),
				  kernel_pc("schedule"), kernel_pc("vfs_read"),
				  PERF_CONTEXT_USER, WAIT, MAIN);
	struct {
		uint64_t count, ips[7];
		uint32_t size, type, current;
		char prev_comm[16];
		uint32_t prev, state[2];
		char next_comm[16];
		uint32_t next, padding;
	} words = { .count = 7,
		    .size = 60,
		    .current = prev->tid,
		    .prev = prev->tid,
		    .state = { state },
		    .next = next->tid };

	memcpy(words.ips, ips, sizeof(words.ips));
	g_strlcpy(words.prev_comm, prev->comm, sizeof(words.prev_comm));
	g_strlcpy(words.next_comm, next->comm, sizeof(words.next_comm));
	perf_sample_of(c, tp_event(c, TP_SWITCH), time, prev, (void *)&words,
		       sizeof(words) / 8);
}

TEST(off_cpu, stacks_come_from_perf_sched_record)
{
	tp_record(c, TP(SWITCH) | TP(WAKING), NEW_STATES);
	tp_attr(c, TP_SWITCH)->sample_type |= PERF_SAMPLE_CALLCHAIN;
	perf_comm(c, &ann);
	load_program(c);
	switch_in_read(c, 100000, &idle, 0, &ann);
	switch_in_read(c, 200000, &ann, 1, &bob);
	tp_about(c, TP_WAKING, 500000, &bob, 0, &ann, 0);
	switch_in_read(c, 600000, &bob, 0, &ann);
	capture_save(c);
	run_ok(OFF_CPU);
	expect_output("ann-100/101;main;wait;vfs_read_[k] 300000\n"
		      "ann-100/101;main;wait;vfs_read_[k];[cpu-wait] 100000\n");
	run_ok(OFF_CPU "--time 0.00055,");
	expect_output("ann-100/101;main;wait;vfs_read_[k];[cpu-wait] 50000\n");
	expect_no_message("note");
}
