// SPDX-License-Identifier: GPL-2.0-only
/* Wrong usage is told apart from failure. */
#include "test.h"

TEST(usage, mistakes_exit_with_2_and_are_named)
{
	static const struct {
		const char *arguments;
		const char *message;
	} mistakes[] = {
		{ "", "script" },
		{ "frobnicate", "frobnicate" },
		{ "script", "capture" },
		{ "script capture second", "second" },
		{ "script capture --frobnicate", "--frobnicate" },
		{ "script capture --format json", "--format" },
		{ "script capture -F tid,colour", "colour" },
		{ "script capture --pid ann", "--pid" },
		{ "script capture --cpu 3-1", "--cpu" },
		{ "script capture --time 2,1", "--time" },
		{ "script capture -j many", "many" },
		{ "script capture --ignore gravity", "gravity" },
		{ "script --aux raw", "--aux" },
		{ "script --aux arm:0=raw", "--aux" },
		{ "report capture --by colour", "colour" },
		{ "report capture --format yaml", "--format" },
		{ "compare", "capture" },
	};

	capture_save(c);
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		run("tidemark %s", mistakes[i].arguments);
		expect_status(2);
		expect_message(mistakes[i].message);
		expect_output("");
	}
}

TEST(usage, help_goes_to_stdout)
{
	run_ok("tidemark --help");
	expect(!!strstr(last.out, "report"), "a list of commands");
	run_ok("tidemark report --help");
	expect(!!strstr(last.out, "--by"), "a list of options");
}
