// SPDX-License-Identifier: GPL-2.0-only
/* What the rows and the sentence of why say, where one cause has many stacks or threads. */
#include "test.h"

#define MS 1000000ULL
#define WHY "tidemark why capture --symfs root --tid 101 "
#define SERVE USER_PC
#define SORT (USER_PC + FUNCTION_SIZE)

static void start(struct capture *c)
{
	c->info_flags = INFO_STATES | INFO_WAKEUPS | INFO_IRQS;
	elf_save("root/prog", 0x400000, LIST("serve", "sort", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/prog");
	mark_start(c, MS, &ann);
}

static void stop(struct capture *c, uint64_t time)
{
	mark_stop(c, time, &ann);
	capture_save(c);
}

TEST(why_words, recursion_has_one_row)
{
	start(c);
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
	start(c);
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
	start(c);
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
