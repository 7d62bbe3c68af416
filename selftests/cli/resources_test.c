// SPDX-License-Identifier: GPL-2.0-only
/* What a command says and leaves behind when the system fails it. */
#include "test.h"

#define DEMO "\"$TMK_TOP\"/selftests/lab/demo"

TEST(resources, stdout_that_is_closed_or_full)
{
	static const char *const commands[] = { "--help", "--version",
						"report --help", "report " DEMO,
						"script - <" DEMO
						"/perf.data" };

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		run("tidemark %s >&-", commands[i]);
		expect_status(1);
		expect_message("writing the output: Bad file descriptor");
		run("tidemark %s >/dev/full", commands[i]);
		expect_status(1);
		expect_message("writing the output: No space left");
	}
}

TEST(resources, lack_of_descriptors_is_no_missing_file)
{
	elf_save("root/bin/app", 0x400000, LIST("main", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/app");
	perf_sample(c, 1000, &ann, USER_PC);
	perf_save_file(c, "perf.data");
	run("ulimit -n 4 && " SCRIPT "perf.data --symfs root");
	expect_status(1);
	expect_message("root/bin/app: Too many open files");
}

TEST(resources, lack_of_memory_is_an_error)
{
	/* A sanitizer maps terabytes. */
	run("ulimit -v 200000 && tidemark --version");
	if (last.status) {
		g_test_skip("this build cannot run with little memory");
		return;
	}
	perf_sample(c, 1000, &ann, USER_PC);
	capture_save(c);
	run_ok("truncate -s 400M capture/perf-100.map");
	run("ulimit -v 200000 && " SCRIPT "capture");
	expect_status(1);
	expect_message("out of memory");
}

TEST(resources, killed_command_leaves_no_file)
{
	run_ok("mkdir out && mkfifo pipe");
	/* The output is open by the time that the command reads its input. */
	run_ok("tidemark inject pipe -o out/file & exec 3>pipe; kill -KILL $!; wait; ls -A out");
	expect_output("");
}

TEST(resources, output_over_the_size_limit_leaves_no_file)
{
	run("mkdir out && ulimit -f 8 && tidemark inject " DEMO " -o out/file");
	expect_status(1);
	expect_message("File too large");
	run_ok("ls -A out");
	expect_output("");
}

TEST(resources, endless_text_is_refused_at_its_header)
{
	run("ulimit -f 2048 && yes | timeout 20 " REPORT "-");
	expect_status(1);
	expect_message("not a capture or perf.data file");
}
