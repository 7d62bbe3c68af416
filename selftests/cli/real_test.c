// SPDX-License-Identifier: GPL-2.0-only
/* Captures that other people made, from the directory TMK_CAPTURES. */
#include <stdlib.h>
#include <unistd.h>

#include "test.h"

/* Links them in as "real", or skips the test. */
static bool have_captures(void)
{
	const char *path = g_getenv("TMK_CAPTURES");

	if (!require_captures())
		return false;
	if (symlink(path, "real"))
		g_error("cannot link to %s", path);
	return true;
}

TEST(real, pt_of_one_task_goes_to_that_task)
{
#ifdef TMK_HAVE_LIBIPT
	if (!have_captures())
		return;
	run_ok(SCRIPT "real/pt/quipper-4.14/perf.data -F source,pid,tid >rows");
	run_ok("grep ^pt, rows | sort -u");
	expect_output("pt,3174,3174\n");
#else
	g_test_skip("built without libipt");
#endif
}

TEST(real, every_pt_file_decodes)
{
#ifdef TMK_HAVE_LIBIPT
	if (!have_captures())
		return;
	run_ok(SCRIPT "real/pt/quipper-4.14/perf.data --strict >rows");
	run_ok("grep -c '^pt,.*,exact,' rows");
	expect_output("12188\n");
	run_ok(SCRIPT
	       "real/pt/memgaze-auxsample/perf.data -F source,tid >rows");
	run_ok("grep ^pt, rows | sort -u");
	expect_output("pt,19568\n");
	run_ok(SCRIPT
	       "--aux pt:0=real/pt/lldb-single/3842849.trace --strict >rows");
	run_ok("sed 1d rows | cut -d, -f1 | sort -u");
	expect_output("pt\n");
#else
	g_test_skip("built without libipt");
#endif
}

TEST(real, sample_counts_match_those_of_perf)
{
	g_auto(GStrv) lines = NULL;

	if (!have_captures())
		return;
	run_ok("tail -n +2 real/SAMPLES.tsv");
	lines = g_strsplit(g_strchomp(last.out), "\n", 0);
	expect(!!*lines, "a list of files");
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, "\t", 2);

		run_ok(SCRIPT "real/%s -F source", cells[0]);
		expect_row_count(strtoul(cells[1], NULL, 10));
	}
}

TEST(real, files_that_perf_cannot_count_open)
{
	static const char *const files[] = {
		"switch/perf_with_trace_offcpu_v2.data",
		"zstd/sleep.compressed.pipe.data",
		"zstd/sleep.compressed2.pipe.data",
	};

	if (!have_captures())
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		run_ok(SCRIPT "real/container/%s -F source", files[i]);
		expect(!!strstr(last.out, "\nsample\n"), "samples");
	}
}

TEST(real, raw_spe_records)
{
	if (!have_captures())
		return;
	run_ok(SCRIPT
	       "--aux spe:0=real/spe/quipper-raw/spe-2rec.bin --strict -F el,context,counter");
	expect_rows("2,24448,44731163950", "2,14,44731164045");
	run_ok(SCRIPT "--aux spe:0=real/spe/hiperf-raw/spe-192.bin --strict");
	expect_row_count(4);
}

TEST(real, damaged_raw_spe_is_reported)
{
	if (!have_captures())
		return;
	run_ok(SCRIPT "--aux spe:0=real/spe/hiperf-raw/spe-112.bin");
	expect_message("spe-112.bin: *damaged");
	run_ok(SCRIPT "--aux spe:0=real/spe/hiperf-raw/spe-1624.bin");
	expect_message("spe-1624.bin: *damaged");
}
