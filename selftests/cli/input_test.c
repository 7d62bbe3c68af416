// SPDX-License-Identifier: GPL-2.0-only
/* The forms that a capture comes in, and files that are none. */
#include <sys/stat.h>

#include "test.h"

static void ann_then_bob(struct capture *c)
{
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	sample(c, 1000, NULL, exactly(&ann));
	perf_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 4000, NULL, exactly(&bob));
}

static void add_markers(struct capture *c)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 3000, &ann, &bob);
	mark_stop(c, 9000, &bob);
}

static void expect_refusal(const char *path, const char *message)
{
	run(SCRIPT "%s", path);
	expect_status(1);
	expect_message(message);
	expect_output("");
}

static long size_of(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		g_error("%s is missing", path);
	return status.st_size;
}

TEST(input, pipe_in_a_file)
{
	ann_then_bob(c);
	perf_save_pipe(c, "pipe");
	expect_owners_from(c, "pipe --strict");
}

TEST(input, pipe_on_stdin)
{
	ann_then_bob(c);
	perf_save_pipe(c, "pipe");
	run_ok("cat pipe | " SCRIPT "- --strict -F tid,comm");
	expect_rows("101,ann", "201,bob");
}

TEST(input, perf_directory)
{
	perf_sample(c, 1000, &ann, 0x1000);
	perf_sample(c, 2000, &bob, 0x2000);
	perf_save_directory(c, "perf.data");
	run_ok(SCRIPT "perf.data --strict -F source,time_ns,tid,ip,confidence");
	expect_rows("sample,1000,101,0x1000,exact",
		    "sample,2000,201,0x2000,exact");
}

TEST(input, zstd_stream_over_several_records)
{
	ann_then_bob(c);
	perf_compress(c);
	perf_save_file(c, "perf.data");
	expect_owners_from(c, "perf.data --strict");
	perf_save_pipe(c, "pipe");
	expect_owners_from(c, "- --strict <pipe");
}

TEST(input, missing_file)
{
	expect_refusal("absent", "absent: No such file");
}

TEST(input, empty_file)
{
	save_data("blank", "", 0);
	expect_refusal("blank", "blank: empty");
	expect_refusal("- <blank", "empty");
}

TEST(input, file_that_is_no_capture)
{
	run_ok("seq 100 >numbers");
	expect_refusal("numbers", "numbers: not a capture");
}

TEST(input, directory_that_is_no_capture)
{
	run_ok("mkdir folder");
	expect_refusal("folder", "folder: not a capture");
}

TEST(input, header_cut_short)
{
	perf_save_file(c, "whole");
	run_ok("head -c 50 whole >cut");
	expect_refusal("cut", "cut: cut short");
}

TEST(input, whole_records_before_a_cut_are_decoded)
{
	perf_sample(c, 1000, &ann, 0x1000);
	perf_sample(c, 2000, &bob, 0x2000);
	perf_save_pipe(c, "whole");
	run_ok("head -c -10 whole >cut");
	run_ok(SCRIPT "cut -F tid");
	expect_rows("101");
	expect_message("cut: cut short");
	run(SCRIPT "cut --strict");
	expect_status(1);
}

/* Every cut is noticed, and none crashes the decoder. */
static void cut_everywhere(const char *path)
{
	g_autofree char *message = g_strconcat(path, ": ", NULL);

	run_ok("cp %s whole", path);
	for (long size = size_of(path) - 1; size >= 0 && !g_test_failed();
	     size -= 7) {
		run("head -c %ld whole >%s; " SCRIPT "capture --strict", size,
		    path);
		expect_status(1);
		expect_message(message);
	}
}

TEST(input, perf_data_cut_anywhere)
{
	ann_then_bob(c);
	capture_save(c);
	cut_everywhere("capture/perf.data");
}

TEST(input, markers_cut_anywhere)
{
	ann_then_bob(c);
	add_markers(c);
	capture_save(c);
	cut_everywhere("capture/markers");
}

TEST(input, markers_are_read_up_to_the_last_whole_record)
{
	add_markers(c);
	sample(c, 1000, NULL, exactly(&ann));
	sample(c, 4000, NULL, nobody());
	capture_save(c);
	run_ok("truncate -s -20 capture/markers");
	expect_owners_from(c, "capture");
	expect_message("capture/markers: cut short");
}

TEST(input, markers_of_a_later_version)
{
	add_markers(c);
	capture_save(c);
	run_ok("printf '\\143' | dd of=capture/markers bs=1 seek=8 conv=notrunc");
	expect_refusal("capture", "capture/markers: *version 99");
}
