// SPDX-License-Identifier: GPL-2.0-only
/* The captures in the repository, which every later release has to read. */
#include <stdlib.h>

#include "test.h"

#define DEMO "\"$TMK_TOP\"/selftests/lab/demo"

TEST(demo, is_of_marker_format_1)
{
	run_ok("od -An -tu1 -j8 -N4 " DEMO "/markers | xargs");
	expect_output("1 0 0 0\n");
}

TEST(demo, no_exact_row_differs_from_the_truth)
{
	run_ok(SCRIPT DEMO " --strict -F cpu,ip,pid,tid,confidence >rows");
	run_ok("cut -d, -f1-4 " DEMO "/truth.csv | paste -d, rows - >both");
	run_ok("awk -F, '$1 $2 != $6 $7 || $5 == \"exact\" && ($3 != $8 || $4 != $9)' both");
	expect_output("");
}

/* A thread's count may be off by the rows that are declared ambiguous. */
TEST(demo, report_agrees_with_the_truth)
{
	g_auto(GStrv) rows = NULL;
	unsigned long doubted;

	run_ok(SCRIPT DEMO " -F confidence | grep -v -c exact");
	doubted = strtoul(last.out, NULL, 10) - 1;
	expect(doubted < 200, "at least 95%% of the rows to be exact");

	run_ok(REPORT DEMO " --strict");
	keep_columns("comm,tid,samples");
	expect_rows("pong,*", "ping,*", "swapper,0,*", "migration/0,*");
	rows = g_strsplit(last.out, "\n", 0);
	for (int i = 1; !g_test_failed() && *rows[i]; i++) {
		g_auto(GStrv) cells = g_strsplit(rows[i], ",", 0);
		long samples = strtol(cells[2], NULL, 10);

		run_ok("cut -d, -f4 " DEMO "/truth.csv | grep -cx %s",
		       cells[1]);
		expect(labs(samples - strtol(last.out, NULL, 10)) <=
			       (long)doubted,
		       "about %ld samples of %s", samples, cells[0]);
	}
}

TEST(demo, the_flight_capture_names_the_cause)
{
	run_ok("tidemark sched --timeline --strict --format csv " DEMO
	       "-flight | sort -t, -k5 -n | tail -n 1 | cut -d, -f3,6,9");
	expect_output("worker,preempted,hog\n");
	run_ok("tidemark sched --timeline " DEMO "-flight | grep -c 'in spin'");
	expect_output("1\n");
}

/* On a machine that has the guest's C library, stacks would have more names. */
#define WHY "tidemark why --symfs . " DEMO "-why "

TEST(demo, why_follows_the_chain_of_locks)
{
	run_ok(WHY "--strict --format csv | head -n 5 | sed 's/\"[^\"]*\"//g'");
	keep_columns("comm,cause,symbol,depth");
	expect_rows("holder,running,rebuild_index,2",
		    "holder,timer,flush_index,2",
		    "relay,running,refill_cache,1",
		    "worker,running,render_reply,0");
}

TEST(demo, the_histogram_has_every_call)
{
	run_ok(WHY "--format html >page.html");
	run_ok("sed -n \"s/.*class='bin'.*<title>//p\" page.html | awk '{ sum += $1 } END { print sum }'");
	expect_output("106\n");
	/* From 150, each decade after 1 ms takes 390 pixels. The lines are at 20 and 49 ms. */
	run_ok("grep -oE \"'(limit|slow)' d='M[0-9]+\" page.html");
	expect_output("'limit' d='M657\n'slow' d='M809\n");
}

TEST(demo, the_readme_shows_what_why_prints)
{
	run_ok(WHY
	       "--width 0 | sed '/^(and/,$d' | tr -s ' \\n' '\\n' >printed");
	run_ok("sed -n '/^. sudo tidemark why$/,/^```/p' \"$TMK_TOP\"/README.md | sed '1d;$d' >shown");
	run_ok("tr -s ' \\n' '\\n' <shown | diff - printed");
}

TEST(demo, the_readme_has_the_picture_of_the_page)
{
	run_ok("TMK_BUILD=$(dirname \"$(command -v tidemark)\") python3 -B \"$TMK_TOP\"/selftests/lab/draw-why >drawn");
	run_ok("diff drawn \"$TMK_TOP\"/docs/why.svg");
}
