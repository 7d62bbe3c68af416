// SPDX-License-Identifier: GPL-2.0-only
/* A packed capture decodes the same once the originals are gone. */
#include "test.h"

#define BUILD_ID "the build id of a..."
#define BUILD_ID_PATH "74/6865206275696c64206964206f6620612e2e2e"
#define PROGRAM 0x400000
#define JIT_CODE 0x7f0000001000
#define NAMES " -F tid,dso,symbol"

/* Only /bin/a has a recorded build id, and no sample is in /bin/unused. */
static void save_programs(struct capture *c)
{
	elf_save("root/bin/a", 0, LIST("in_a", NULL), BUILD_ID);
	elf_save("root/bin/b", 0, LIST("in_b", NULL), "the build id of b...");
	elf_save("root/bin/unused", 0, LIST("in_c", NULL),
		 "the build id of c...");
	perf_add_build_id(c, "/bin/a", BUILD_ID);
	perf_mmap(c, &ann, PROGRAM, 0x2000, "/bin/a");
	perf_mmap(c, &bob, PROGRAM, 0x2000, "/bin/b");
	perf_mmap(c, &cyd, PROGRAM, 0x2000, "/bin/unused");
	perf_sample(c, 1000, &ann, PROGRAM + ELF_TEXT);
	perf_sample(c, 2000, &bob, PROGRAM + ELF_TEXT);
	capture_save(c);
}

TEST(pack, programs_are_found_in_the_capture)
{
	save_programs(c);
	run_ok("tidemark pack capture --symfs root");
	expect_message("packed 2 files");
	expect_output("");
	run_ok("rm -r root && mv capture moved && " SCRIPT "moved" NAMES);
	expect_rows("101,/bin/a,in_a", "201,/bin/b,in_b");
	expect_no_message("not found");
}

TEST(pack, debug_file_goes_with_its_program)
{
	save_programs(c);
	elf_save("root/bin/a", 0, LIST("_stripped", NULL), BUILD_ID);
	elf_save("root/usr/lib/debug/.build-id/" BUILD_ID_PATH ".debug", 0,
		 LIST("from_debug", NULL), BUILD_ID);
	run_ok("tidemark pack capture --symfs root");
	run_ok("rm -r root && " SCRIPT "capture" NAMES);
	expect_rows("101,/bin/a,from_debug", "201,/bin/b,in_b");
}

TEST(pack, copies_are_private)
{
	save_programs(c);
	run_ok("umask 0 && tidemark pack capture --symfs root");
	run_ok("find capture/binaries -perm /077");
	expect_output("");
}

TEST(pack, packing_again_loses_nothing)
{
	save_programs(c);
	run_ok("tidemark pack capture --symfs root && cp -r capture first");
	run_ok("rm -r root && tidemark pack capture && diff -r first capture");
}

TEST(pack, program_of_another_build_is_named_and_left_out)
{
	save_programs(c);
	elf_save("root/bin/a", 0, LIST("in_a", NULL), "some different build");
	run_ok("tidemark pack capture --symfs root");
	expect_message("/bin/a is not the file that ran");
	expect_message("packed 1 file ");
}

TEST(pack, jit_map_keeps_only_its_symbols)
{
	static const char map[] = "7f0000001000 40 hot loop\nsecret\n";

	perf_mmap(c, &ann, JIT_CODE, 0x1000, "//anon");
	perf_sample(c, 1000, &ann, JIT_CODE + 8);
	capture_save(c);
	run_ok("mkdir -p root/tmp");
	save_data("root/tmp/perf-100.map", map, strlen(map));
	run_ok("tidemark pack capture --symfs root");
	run_ok("rm -r root && " SCRIPT "capture" NAMES);
	expect_rows("101,/tmp/perf-100.map,hot loop");
	run_ok("cat capture/perf-100.map");
	expect_output("7f0000001000 40 hot loop\n");
}

TEST(pack, kallsyms_comes_out_of_the_cache_of_perf)
{
	kernel_describe(c);
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 3200, "schedule_tail", exactly(&bob));
	capture_save(c);
	kernel_move_to_cache();
	run_ok("tidemark pack capture && rm -r .debug");
	run_ok(SCRIPT "capture -F symbol");
	expect_rows("schedule_tail");
}

TEST(pack, link_out_of_the_capture_is_refused)
{
	save_programs(c);
	run("mkdir outside && ln -s ../outside capture/binaries && tidemark pack capture --symfs root");
	expect_status(1);
	expect_message("binaries is not a directory");
	run_ok("rmdir outside");
}

TEST(pack, needs_one_capture_directory)
{
	capture_save(c);
	run("tidemark pack capture capture");
	expect_status(2);
	run("tidemark pack capture/perf.data");
	expect_status(1);
	expect_message("not a directory: move it");
	run("tidemark pack absent");
	expect_status(1);
	expect_message("absent: No such file");
	run("mkdir empty && tidemark pack empty");
	expect_status(1);
	expect_message("not a capture");
}
