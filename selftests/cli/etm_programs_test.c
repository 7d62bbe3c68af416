// SPDX-License-Identifier: GPL-2.0-only
/* Whose program ETM follows, where several processes may have run. */
#include "etm_test.h"

/* The first stamp favours ann, and the second shows that bob ran. */
static void run_bob_just_after_ann(struct capture *c)
{
	etm_start(c, &bob, ETM_TEXT);
	etm_time(c, 19900);
	etm_atoms(c, "E");
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
	save_with_switch_to_bob(c);
	run_ok(BLOCKS "-F tid,instructions,confidence");
}

/* At ETM_TEXT, ann loops over four instructions and bob over two. */
static void use_different_programs(struct capture *c)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	etm_program(c, &bob, A64_NOP, A64_B(-1));
}

/* ann's program lies at another address. */
static void use_only_bobs_program(struct capture *c)
{
	etm(c, .configr = ETM_STAMPS);
	perf_mmap(c, &ann, 0x7000000, 0x1000, "/bin/ann");
	etm_program(c, &bob, A64_NOP, A64_B(-1));
}

TEST(etm_programs, code_is_read_from_the_candidate_that_has_it)
{
	use_only_bobs_program(c);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
	expect_no_message("some code lies");
}

TEST(etm_programs, kernel_thread_has_no_rival_program)
{
	etm(c, .configr = ETM_STAMPS);
	perf_fork(c, 500, &(struct task){ 2, 2, "kthreadd" }, &ann);
	etm_program(c, &bob, A64_NOP, A64_B(-1));
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm_programs, unrecorded_program_is_a_rival_too)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	perf_mmap_at(c, 500, &bob, 0x7000000, 0x1000, "/lib/plugin.so");
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

static void switch_elsewhere(struct capture *c, uint64_t time)
{
	c->cpu = 1;
	perf_switch(c, time - 10, time, &idle, &cyd);
	c->cpu = 0;
}

static void lose_records(struct capture *c, uint64_t from, uint64_t until)
{
	switch_elsewhere(c, from);
	c->cpu = 1;
	perf_lost(c, until, &cyd, 1);
	c->cpu = 0;
}

TEST(etm_programs, program_whose_record_may_be_lost_is_a_rival_too)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	perf_mmap(c, &bob, 0x7000000, 0x1000, "/bin/bob");
	lose_records(c, 500, 600);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

/* A perf that is killed leaves 0 as the size of its records. */
TEST(etm_programs, program_whose_record_may_be_cut_off_is_a_rival_too)
{
	use_only_bobs_program(c);
	switch_elsewhere(c, 500);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
	run_ok("dd if=/dev/zero of=capture/perf.data bs=8 seek=6 count=1 conv=notrunc");
	run_ok(BLOCKS "-F tid,instructions,confidence");
	expect_rows("101,,ambiguous");
}

TEST(etm_programs, cut_before_the_first_record_of_a_cpu_may_hide_a_program)
{
	use_only_bobs_program(c);
	run_bob_just_after_ann(c);
	run_ok("dd if=/dev/zero of=capture/perf.data bs=8 seek=6 count=1 conv=notrunc");
	run_ok(BLOCKS "-F tid,instructions,confidence");
	expect_rows("101,,ambiguous");
}

TEST(etm_programs, records_lost_later_hide_no_program)
{
	use_only_bobs_program(c);
	lose_records(c, 35000, 36000);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm_programs, records_lost_before_an_exec_hide_no_program)
{
	use_only_bobs_program(c);
	lose_records(c, 500, 600);
	perf_exec(c, 700, &ann);
	/* The loss may also have replaced what bob had mapped before it. */
	perf_mmap_at(c, 700, &bob, 0x400000, 0x2000, "/bob");
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm_programs, copies_of_a_program_are_as_good_as_one)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_B(-1));
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm_programs, nothing_is_counted_in_a_program_that_is_a_guess)
{
	use_different_programs(c);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
	expect_message("may be of several programs");
}

TEST(etm_programs, program_before_an_exec_is_a_rival_too)
{
	use_different_programs(c);
	perf_exec(c, 20120, &bob);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

/* bob's run lies between two of ann's, and its markers are lost. */
TEST(etm_programs, no_program_is_guessed_where_markers_are_lost)
{
	use_different_programs(c);
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 2000);
	etm_exception(c, ETM_TEXT + 4);
	etm_context(c, 1, NULL);
	etm_address(c, 0xffff800008000000);
	etm_atoms(c, "E");
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "EEE");
	etm_time(c, 30000);
	mark_start(c, 1000, &ann);
	mark_lost(c, 10000, 20000, 2);
	mark_stop(c, 40000, &ann);
	save(c);
	run_ok(BLOCKS "-F instructions,mode | grep -v kernel | uniq");
	expect_rows(",user");
	expect_message("may be of several programs");
}

/* Between ann and bob, @processes take @switches turns with no stamp. */
static void run_bob_after_a_crowd(struct capture *c, int switches,
				  int processes)
{
	struct task prev = ann;

	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 2000);
	etm_exception(c, ETM_TEXT + 4);
	etm_context(c, 1, NULL);
	etm_address(c, 0xffff800008000000);
	etm_atoms(c, "E");
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
	mark_start(c, 1000, &ann);
	for (int i = 0; i < switches; i++) {
		uint32_t pid = 1000 + i % processes;
		struct task next = { pid, pid, "crowd" };

		perf_mmap(c, &next, 0x7000000, 0x1000, "/bin/crowd");
		mark_switch(c, 5000 + 20 * i, 5010 + 20 * i, &prev, &next);
		prev = next;
	}
	mark_switch(c, 20000, 20100, &prev, &bob);
	mark_stop(c, 40000, &bob);
	save(c);
	run_ok(BLOCKS "-F instructions,confidence >rows; uniq rows");
}

static void expect_no_guess(struct capture *c, int switches, int processes)
{
	use_different_programs(c);
	run_bob_after_a_crowd(c, switches, processes);
	expect_rows(",ambiguous");
	expect_message("may be of several programs");
}

TEST(etm_programs, rival_program_is_seen_among_dozens)
{
	expect_no_guess(c, 30, 30);
}

TEST(etm_programs, rival_program_is_seen_after_hundreds_of_switches)
{
	expect_no_guess(c, 300, 2);
}

TEST(etm_programs, no_program_is_guessed_among_hundreds)
{
	expect_no_guess(c, 300, 300);
}

TEST(etm_programs, sole_program_is_read_after_hundreds_of_switches)
{
	use_only_bobs_program(c);
	run_bob_after_a_crowd(c, 300, 2);
	expect_rows("1,ambiguous", ",ambiguous", "2,exact");
}
