// SPDX-License-Identifier: GPL-2.0-only
/* Kernel symbols of another boot or build, and programs' symbols. */
#include "test.h"

#define OTHER_BOOT 0x2e600000
#define OTHER_BUILD "some different build"

static void save_switch(struct capture *c)
{
	kernel_describe(c);
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 2800, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 3200, "schedule_tail", exactly(&bob));
	perf_save_file(c, "perf.data");
}

TEST(symbols, kallsyms_of_another_boot_is_relocated)
{
	save_switch(c);
	kernel_save_kallsyms("kallsyms", OTHER_BOOT);
	expect_owners_from(c, "perf.data --kallsyms kallsyms");
	run_ok(SCRIPT "perf.data --kallsyms kallsyms -F symbol");
	expect_rows("fpsimd_thread_switch", "schedule_tail");
}

TEST(symbols, vmlinux_is_relocated)
{
	save_switch(c);
	kernel_save_vmlinux("vmlinux", OTHER_BOOT, KERNEL_BUILD_ID);
	expect_owners_from(c, "perf.data --vmlinux vmlinux");
	run_ok(SCRIPT "perf.data --vmlinux vmlinux -F symbol");
	expect_rows("fpsimd_thread_switch", "schedule_tail");
}

TEST(symbols, vmlinux_of_another_build_is_refused)
{
	save_switch(c);
	kernel_save_vmlinux("vmlinux", 0, OTHER_BUILD);
	run(SCRIPT "perf.data --vmlinux vmlinux");
	expect_status(1);
	expect_message("vmlinux: *build id");
	expect_output("");
}

TEST(symbols, kallsyms_of_another_build_is_refused)
{
	perf_mmap_kernel(c, kernel_address("_text"), 0x123450);
	spe(c, .time = 1000);
	perf_save_file(c, "perf.data");
	kernel_save_kallsyms("kallsyms", 0);
	run(SCRIPT "perf.data --kallsyms kallsyms");
	expect_status(1);
	expect_message("kallsyms: *another kernel build");
}

static void expect_refusal(const char *input, const char *lines,
			   const char *message)
{
	save_data("other", lines, strlen(lines));
	run(SCRIPT "%s --kallsyms other", input);
	expect_status(1);
	expect_message(message);
	expect_output("");
}

TEST(symbols, kallsyms_of_another_architecture_is_refused)
{
	spe(c, .time = 1000);
	perf_save_file(c, "perf.data");
	expect_refusal("perf.data", "ffffffff81000000 T entry_SYSCALL_64\n",
		       "other: *x86-64*another architecture");
}

TEST(symbols, kallsyms_must_fit_the_mapping_of_perf)
{
	save_switch(c);
	expect_refusal("perf.data",
		       "ffff800080000000 T _text\nffff800080777000 T _etext\n",
		       "other: *another size");
	expect_refusal("perf.data", "ffff800080000040 T _text\n",
		       "other: *elsewhere in its page");
	expect_refusal("perf.data", "ffff000010000000 T schedule\n",
		       "other: *no function where the kernel ran");
}

TEST(symbols, kallsyms_of_the_running_kernel_needs_its_build_id)
{
	save_switch(c);
	run(SCRIPT "perf.data --kallsyms /proc/kallsyms");
	expect_status(1);
	expect_message("another kernel build*build id");
}

TEST(symbols, kallsyms_must_agree_with_that_of_the_capture)
{
	save_switch(c);
	capture_save(c);
	run_ok("sed 's/ schedule_tail/ was/; s/ cpu_switch_to/ schedule_tail/' capture/kallsyms >other");
	run(SCRIPT "capture --kallsyms other");
	expect_status(1);
	expect_message("other: *schedule_tail at another address");
}

TEST(symbols, summary_says_that_the_text_is_missing)
{
	save_switch(c);
	expect_owners(c);
	expect_message("text*whole functions");
}

TEST(symbols, unreadable_kcore_leaves_the_rule_on_functions)
{
	save_switch(c);
	save_data("capture/kcore", "", 0);
	expect_owners(c);
	expect_message("capture/kcore: ");
	expect_message("text*whole functions");
}

TEST(symbols, each_process_has_its_own_program)
{
	elf_save("root/bin/a", 0, LIST("in_a", NULL), "the build id of a...");
	elf_save("root/bin/b", 0, LIST("in_b", NULL), "the build id of b...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/a");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/bin/b");
	spe(c, .time = 1000, .pc = 0x400000 + ELF_TEXT);
	perf_switch(c, 2000, 3000, &ann, &bob);
	spe(c, .time = 4000, .pc = 0x400000 + ELF_TEXT);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F tid,dso,symbol");
	expect_rows("101,/bin/a,in_a", "201,/bin/b,in_b");
}

TEST(symbols, program_of_another_build_gives_no_names)
{
	elf_save("root/bin/a", 0, LIST("in_a", NULL), OTHER_BUILD);
	perf_add_build_id(c, "/bin/a", "the build id of a...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/a");
	perf_sample(c, 1000, &ann, 0x400000 + ELF_TEXT);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F tid,symbol");
	expect_rows("101,");
	expect_message("/bin/a*build");
}

#define IN_PROGRAM (0x400000 + ELF_TEXT)

static void map_program(struct capture *c)
{
	elf_save("root/bin/a", 0, LIST("in_a", NULL), "the build id of a...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/a");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/bin/a");
}

TEST(symbols, lost_record_may_have_replaced_a_mapping)
{
	map_program(c);
	perf_sample(c, 1000, &ann, IN_PROGRAM);
	perf_lost(c, 2000, &ann, 1);
	perf_sample(c, 3000, &ann, IN_PROGRAM);
	perf_mmap_at(c, 4000, &ann, 0x400000, 0x2000, "/bin/a");
	perf_sample(c, 5000, &ann, IN_PROGRAM);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F dso,symbol");
	expect_rows("/bin/a,in_a", ",", "/bin/a,in_a");
	expect_message("no names*lost may have replaced its mapping");
}

TEST(symbols, loss_touches_only_those_that_ran_in_it_and_their_children)
{
	const struct task child = { 300, 300, "child" };

	map_program(c);
	mark_start(c, 100, &ann);
	perf_sample(c, 1000, &ann, IN_PROGRAM);
	perf_lost(c, 2000, &ann, 1);
	perf_fork(c, 2500, &ann, &child);
	mark_switch(c, 3000, 3100, &ann, &bob);
	perf_sample(c, 4000, &bob, IN_PROGRAM);
	mark_switch(c, 5000, 5100, &bob, &child);
	perf_sample(c, 6000, &child, IN_PROGRAM);
	mark_stop(c, 9000, &child);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F pid,symbol");
	expect_rows("100,in_a", "200,in_a", "300,");
}

TEST(symbols, two_functions_of_one_name_are_two_rows)
{
	elf_save("root/bin/a", 0, LIST("step", "main", "step", NULL),
		 "the build id of a...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/a");
	perf_sample(c, 1000, &ann, IN_PROGRAM);
	perf_sample(c, 2000, &ann, IN_PROGRAM + 2 * FUNCTION_SIZE);
	perf_sample(c, 3000, &ann, IN_PROGRAM + 2 * FUNCTION_SIZE + 4);
	capture_save(c);
	run_ok(REPORT "capture --symfs root --by symbol");
	keep_columns("symbol,samples");
	expect_rows("step,2", "step,1");
}

TEST(symbols, plt_of_a_module_has_its_own_name)
{
	uint64_t function = kernel_address("cleanup_module");
	uint64_t target = kernel_address("vfs_read");
	uint32_t pages = (target >> 12) - (function >> 12);
	const uint32_t entry[] = {
		0x90000010 | (pages & 3) << 29 | pages >> 2 << 5,
		0x91000210 | (target & 0xfff) << 10,
		0xd61f0200,
	};

	spe(c, .time = 1000, .pc = function + 0x3c);
	spe(c, .time = 2000, .pc = function + 0x40);
	spe(c, .time = 3000, .pc = function + 0x48);
	capture_save(c);
	elf_save("capture/kcore", function - ELF_TEXT, LIST("text", NULL),
		 KERNEL_BUILD_ID);
	save_data("entry", entry, sizeof(entry));
	run_ok("dd if=entry of=capture/kcore bs=1 seek=%d conv=notrunc",
	       ELF_TEXT + 0x40);
	run_ok(SCRIPT "capture -F dso,symbol");
	expect_rows("[tidemark],cleanup_module", "[tidemark],vfs_read@plt",
		    "[tidemark],vfs_read@plt");
}
