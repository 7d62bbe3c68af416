// SPDX-License-Identifier: GPL-2.0-only
/* ETM captures that other people made, from the directory TMK_CAPTURES. */
#include "test.h"

/* Leaves the rows in the file "rows", or skips the test. */
static bool decode(const char *name)
{
	if (!require_captures())
		return false;
	run_ok(SCRIPT
	       "\"$TMK_CAPTURES\"/etm/simpleperf-%s/*.data -F source,cpu,pid,tid,confidence >rows",
	       name);
	return true;
}

static void expect_mostly_exact(void)
{
	run_ok("test $((10 * $(grep -c ,exact rows))) -ge $((9 * $(grep -c ^etm, rows)))");
}

TEST(etm_real, trace_of_one_task_goes_to_that_task)
{
	static const char *const answers[][2] = {
		{ "loop", "17235\n" },	    { "loop-v0", "16049\n" },
		{ "kernel", "15320\n" },    { "trbe-fvp", "319\n" },
		{ "trbe-fvp-v0", "520\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
		if (!decode(answers[i][0]))
			return;
		run_ok("grep ^etm, rows | cut -d, -f4 | sort -u");
		expect_output(answers[i][1]);
		expect_mostly_exact();
	}
}

TEST(etm_real, switch_inside_one_buffer)
{
	if (!decode("two-threads"))
		return;
	run_ok("grep ^etm,7, rows | cut -d, -f3,4 | uniq");
	expect_output("7973,7974\n7973,7973\n");
	run_ok("grep ^etm,6, rows | cut -d, -f3,4 | uniq");
	expect_output("7973,7973\n");
	expect_mostly_exact();
}

TEST(etm_real, spans_without_their_trace_are_a_loss)
{
	if (decode("missing-aux"))
		expect_message("spans that are not in the file");
}

TEST(etm_real, user_code_under_a_kernel_at_el2_is_no_guest)
{
	if (!require_captures())
		return;
	run_ok(SCRIPT
	       "--aux etm:0=\"$TMK_CAPTURES\"/etm/ricseclab-fib/trace1.bin --aux-config formatted=1 -F tid,mode,confidence | uniq");
	expect_rows("1499115,user,exact");
}
