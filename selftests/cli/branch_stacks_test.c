// SPDX-License-Identifier: GPL-2.0-only
/* The counts for LLVM and BOLT, from the stacks of LBR and BRBE. */
#include "test.h"

#define EXPORT "tidemark export capture --symfs root --format "
#define KERNEL 0xffffffff81000000

#define MISPREDICTED 1
#define WRONG_PATH (1 << 24)

/* A loop calls a function twice, and is interrupted between the calls. */
static void save_stack(struct capture *c, uint64_t filter)
{
	static const uint64_t latest_first[][3] = {
		{ 0x401004, 0x401100, 0 },
		{ 0x401030, 0x401050, WRONG_PATH },
		{ 0x401020, 0x401000, MISPREDICTED },
		{ KERNEL, 0x401010, 0 },
		{ 0x401110, 0x401008, 0 },
		{ 0x401004, 0x401100, 0 },
		{ 0x7f0000001000, 0x401000, 0 },
	};
	uint64_t words[1 + sizeof(latest_first) / sizeof(uint64_t)] = {
		G_N_ELEMENTS(latest_first)
	};
	int event =
		perf_add_event(c, "cycles",
			       (struct perf_event_attr){
				       .sample_type = PERF_SAMPLE_BRANCH_STACK,
				       .branch_sample_type = filter });

	memcpy(words + 1, latest_first, sizeof(latest_first));
	elf_save("root/prog", 0x400000, LIST("main", "work", NULL),
		 "the id of a program.");
	perf_comm(c, &ann);
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	perf_sample_of(c, event, 1000, &ann, words, G_N_ELEMENTS(words));
	capture_save(c);
}

#define BRANCHES                                                          \
	"B 401004 401100 2 0\nB 401020 401000 1 1\nB 401110 401008 1 0\n" \
	"B 0 401000 1 0\n"

TEST(branch_stacks, give_branches_and_the_ranges_between)
{
	save_stack(c, PERF_SAMPLE_BRANCH_ANY);
	run_ok(EXPORT "bolt");
	expect_output(
		"F 401000 401004 2\nF 401010 401020 1\nF 401100 401110 1\n" BRANCHES);
	run_ok(EXPORT "llvm");
	expect_output(
		"3\n0-4:2\n10-20:1\n100-110:1\n3\n4->100:2\n20->0:1\n110->8:1\n");
}

TEST(branch_stacks, that_perf_made_of_a_trace_give_ranges)
{
	save_stack(c, 0);
	run_ok(EXPORT "bolt | grep -c ^F");
	expect_output("3\n");
}

TEST(branch_stacks, of_some_branches_give_no_ranges)
{
	save_stack(c, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_COND);
	run_ok(EXPORT "bolt");
	expect_output(BRANCHES);
}

TEST(branch_stacks, of_callers_are_no_counts)
{
	save_stack(c, PERF_SAMPLE_BRANCH_CALL_STACK);
	run(EXPORT "bolt");
	expect_status(1);
	expect_message("perf record -b");
}

TEST(branch_stacks, beside_a_trace_count_only_when_asked_for)
{
	spe(c, .time = 900, .context_el1 = &ann);
	save_stack(c, PERF_SAMPLE_BRANCH_ANY_CALL);
	run_ok(EXPORT "llvm");
	expect_output("1\n10-10:1\n0\n");
	run_ok(EXPORT "bolt --event cycles");
	expect_output(BRANCHES);
}
