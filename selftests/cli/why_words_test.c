// SPDX-License-Identifier: GPL-2.0-only
/* What the rows and the sentence of why say, where one cause has many stacks or threads. */
#include "test.h"

#define MS 1000000ULL
#define WHY "tidemark why capture --symfs root --tid 101 "
#define SERVE USER_PC
#define SORT (USER_PC + FUNCTION_SIZE)

static void start_at(struct capture *c, uint64_t time)
{
	c->info_flags = INFO_STATES | INFO_WAKEUPS | INFO_IRQS;
	elf_save("root/prog", 0x400000, LIST("serve", "sort", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/prog");
	mark_start(c, time, &ann);
}

static void stop(struct capture *c, uint64_t time)
{
	mark_stop(c, time, &ann);
	capture_save(c);
}

TEST(why_words, recursion_has_one_row)
{
	start_at(c, MS);
	mark_stack_sample(c, 2 * MS, &ann, MS,
			  IPS(PERF_CONTEXT_USER, SORT, SERVE));
	mark_stack_sample(c, 3 * MS, &ann, MS,
			  IPS(PERF_CONTEXT_USER, SORT, SORT, SORT, SERVE));
	stop(c, 4 * MS);
	run_ok(WHY "--format csv");
	keep_columns("duration_ns,stack");
	expect_rows("3000000,\"serve;sort\"");
}

TEST(why_words, an_interrupt_is_on_top_of_what_it_landed_on)
{
	start_at(c, MS);
	mark_stack_sample(c, 3 * MS / 2, &ann, MS,
			  IPS(PERF_CONTEXT_USER, SORT, SERVE));
	mark_irq_entry(c, 2 * MS, "eth0");
	mark_irq_exit(c, 9 * MS, "eth0");
	mark_stack_sample(c, 19 * MS / 2, &ann, MS,
			  IPS(PERF_CONTEXT_USER, SORT, SERVE));
	stop(c, 10 * MS);
	run_ok(WHY "--format csv");
	keep_columns("cause,stack");
	expect_rows("interrupt,\"serve;sort;eth0\"", "running,\"serve;sort\"");
}

TEST(why_words, the_threads_of_a_pool_add_up)
{
	const struct task twin = { bob.pid, 202, "bob" };

	mark_existing(c, &bob);
	mark_existing(c, &twin);
	start_at(c, MS);
	mark_switch(c, 2 * MS, 2 * MS, &ann, &bob);
	mark_stack_sample(c, 4 * MS, &bob, MS,
			  IPS(PERF_CONTEXT_USER, SORT, SERVE));
	mark_switch(c, 7 * MS, 7 * MS, &bob, &twin);
	mark_switch(c, 11 * MS, 11 * MS, &twin, &ann);
	mark_wait(c, 2 * MS, 11 * MS, &ann, (struct marked_wait){});
	stop(c, 11 * MS);
	run_ok(WHY "| head -n 1");
	expect_output(
		"90% of 10 ms: waited for a CPU that ran bob (201), mostly in sort, like 1 more thread of that name.\n");
}

/* The slow call is from 2,000 to 8,000, and the usual one has a sample in serve(). */
static void run_beside_a_usual_call(struct capture *c, uint64_t sampled)
{
	c->trigger = "serve>5us";
	c->usual_from = 1100;
	c->usual_until = 1900;
	start_at(c, 1000);
	mark_stack_sample(c, 1500, &ann, 1000, IPS(PERF_CONTEXT_USER, SERVE));
	if (sampled)
		mark_stack_sample(c, 5000, &ann, 1000,
				  IPS(PERF_CONTEXT_USER, sampled));
	stop(c, 9000);
	run_ok("tidemark why capture --symfs root --format csv");
	keep_columns("duration_ns,usual_ns,symbol");
}

TEST(why_words, a_row_has_the_usual_time_of_its_function)
{
	run_beside_a_usual_call(c, SERVE);
	expect_rows("6000,800,serve");
}

TEST(why_words, a_function_that_usual_calls_lack_has_no_usual_time)
{
	run_beside_a_usual_call(c, SORT);
	expect_rows("6000,0,sort");
}

TEST(why_words, unsampled_time_stands_beside_all_that_is_usually_run)
{
	run_beside_a_usual_call(c, 0);
	expect_rows("6000,800,");
}

TEST(why_words, a_wait_from_before_the_recording_may_be_a_throttle)
{
	mark_existing(c, &bob);
	start_at(c, 1000);
	mark_switch(c, 2000, 2000, &ann, &bob);
	mark_switch(c, 2500, 2500, &bob, &ann);
	mark_throttle(c, 2500, 4000, &bob, "/web");
	mark_switch(c, 4000, 4000, &ann, &bob);
	mark_switch(c, 4200, 4200, &bob, &ann);
	stop(c, 4200);
	run_ok("tidemark why capture --tid 201 --format csv");
	keep_columns("duration_ns,cause");
	expect_rows("1500,throttled", "1000,unknown", "700,running");
}

TEST(why_words, the_page_of_uprobes_is_no_missing_file)
{
	perf_mmap(c, &ann, 0x7000000, 0x1000, "[uprobes]");
	start_at(c, MS);
	mark_stack_sample(c, 2 * MS, &ann, MS,
			  IPS(PERF_CONTEXT_USER, 0x7000080, SERVE));
	stop(c, 3 * MS);
	run_ok(WHY "2>&1 | grep -c symfs || true");
	expect_output("0\n");
}
