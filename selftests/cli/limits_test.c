// SPDX-License-Identifier: GPL-2.0-only
/* No file can make the decoder hang, crash or exhaust memory. */
#include <stdlib.h>
#include <sys/resource.h>

#include "test.h"

#define DEMO "\"$TMK_TOP\"/selftests/lab/demo"
#define ROWS "timeout 5 " SCRIPT "capture -F cpu,ip,confidence,tid"
#define CUTS 1000
#define GIB_IN_KIB (1 << 20)

static void expect_little_memory(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	expect(usage.ru_maxrss < GIB_IN_KIB, "less than 1 GiB, not %ld KiB",
	       usage.ru_maxrss);
}

/* Less evidence may leave a row in doubt, but changes nothing else. */
static bool agrees(const char *row, const char *whole)
{
	const char *confidence = strchr(strchr(row, ',') + 1, ',');
	size_t same = confidence - row + 1;

	if (strstr(row, ",exact,") && strstr(whole, ",exact,"))
		return !strcmp(row, whole);
	return !strncmp(row, whole, same);
}

/* Returns how many rows the last command printed. */
static unsigned int expect_start_of(GStrv whole)
{
	g_auto(GStrv) rows = g_strsplit(last.out, "\n", 0);
	unsigned int count = 1;

	for (; !g_test_failed() && *rows[count]; count++)
		expect(whole[count] && agrees(rows[count], whole[count]),
		       "row %u, %s, as in the whole capture", count,
		       rows[count]);
	return count - 1;
}

static void cut_demo(const char *name)
{
	g_autofree char *path = g_strconcat("capture/", name, NULL);
	g_autofree char *message = g_strconcat(path, ": ", NULL);
	g_autofree char *bytes = NULL;
	g_auto(GStrv) whole = NULL;
	/* Sanitizers make each run five times as slow. This still ends at the last cut. */
	size_t stride = g_getenv("ASAN_OPTIONS") ? 9 : 1;
	unsigned int most = 0;
	size_t size = 0;

	run_ok("cp -r " DEMO " capture && " ROWS);
	whole = g_strsplit(last.out, "\n", 0);
	g_file_get_contents(path, &bytes, &size, NULL);
	for (size_t i = 0; i < CUTS && !g_test_failed(); i += stride) {
		unsigned int rows = 0;

		save_data(path, bytes, (size - 1) * i / (CUTS - 1));
		run(ROWS);
		expect_message(message);
		if (last.status || most)
			expect_status(most ? 0 : 1);
		if (!last.status)
			rows = expect_start_of(whole);
		expect(rows >= most, "no fewer rows from a longer file");
		most = rows;
	}
	expect(most == g_strv_length(whole) - 2, "all rows from the last cut");
	expect_little_memory();
}

TEST(limits, perf_data_cut_at_1000_offsets)
{
	cut_demo("perf.data");
}

TEST(limits, markers_cut_at_1000_offsets)
{
	cut_demo("markers");
}

static void repeat_records(struct capture *c, size_t bytes)
{
	size_t whole = bytes - bytes % c->records->len;

	while (c->records->len < whole) {
		g_autofree void *copy =
			g_memdup2(c->records->data, c->records->len);

		put(c->records, copy, c->records->len);
	}
	g_byte_array_set_size(c->records, whole);
}

TEST(limits, compressed_records_expand_as_far_as_there_is_room)
{
	g_autoptr(GByteArray) nothing = g_byte_array_new();

	perf_put_record(c->records, RECORD_FINISHED_ROUND, 0, nothing);
	repeat_records(c, 100 << 20);
	perf_compress(c);
	perf_save_file(c, "bomb");
	run_ok("timeout 20 " REPORT "bomb");
	run("ulimit -f 20480 && timeout 20 " REPORT "bomb");
	expect_status(1);
	expect_message(
		"bomb (decompressed): over the limit of * MiB for a copy");
	expect_little_memory();
}

TEST(limits, small_file_with_too_many_records)
{
	perf_comm(c, &ann);
	repeat_records(c, 60 << 20);
	perf_compress(c);
	perf_save_file(c, "bomb");
	run("timeout 20 " REPORT "bomb");
	expect_status(1);
	expect_message("bomb: over the limit");
	expect_little_memory();
}

/* Opening a FIFO would wait for ever. */
TEST(limits, paths_in_a_capture_open_regular_files_only)
{
	perf_mmap(c, &ann, 0x400000, 0x2000, "/bin/fifo");
	perf_sample(c, 1000, &ann, 0x400000);
	capture_save(c);
	run_ok("mkdir -p root/bin && rm capture/kallsyms");
	run_ok("mkfifo root/bin/fifo capture/kallsyms capture/kcore");
	run_ok("timeout 20 " SCRIPT "capture --symfs root -F tid,symbol");
	expect_rows("101,");
	expect_message("capture/kallsyms: not a regular file");
	expect_message("capture/kcore: not a regular file");

	run("mkfifo capture/markers && timeout 20 " SCRIPT "capture");
	expect_status(1);
	expect_message("capture/markers: not a regular file");
}
