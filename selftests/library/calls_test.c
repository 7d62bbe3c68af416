// SPDX-License-Identifier: GPL-2.0-only
/* What the header promises of each call. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "client.h"

#define SCRIPT_CSV .table = "script", .format = TIDEMARK_CSV
#define LONG_WAIT_MS 600000

/* Returns the status. A handle has a message if and only if that is an error. */
static int try_open(const char *path, const void *options)
{
	struct tidemark_capture *capture;
	int ret = tidemark_open(path, options, &capture);

	g_assert_cmpint(!ret, ==, !tidemark_capture_error(capture));
	tidemark_close(capture);
	return ret;
}

static int try_query(const void *request)
{
	struct tidemark_capture *capture = open_ok("capture", NULL);
	struct tidemark_table *table;
	int ret = tidemark_query(capture, request, &table);

	g_assert_cmpint(!ret, ==, !tidemark_table_error(table));
	tidemark_table_close(table);
	tidemark_close(capture);
	return ret;
}

TEST(calls, options_of_other_versions)
{
	struct {
		struct tidemark_options known;
		uint64_t more;
	} options = { .known = { .size = sizeof(options) } };

	save_lossy_capture(c);
	g_assert_cmpint(try_open("capture", &options), ==, 0);
	options.more = 1ULL << 56;
	g_assert_cmpint(try_open("capture", &options), ==, -TIDEMARK_EUSAGE);

	options.known = *OPTIONS(.ignore = "nonsense");
	g_assert_cmpint(try_open("capture", &options), ==, -TIDEMARK_EUSAGE);
	options.known.size = offsetof(struct tidemark_options, ignore);
	g_assert_cmpint(try_open("capture", &options), ==, 0);
	options.known.size = 0;
	g_assert_cmpint(try_open("capture", &options), ==, -TIDEMARK_EUSAGE);
	g_assert_cmpint(try_open("capture", OPTIONS(.flags = 1ULL << 40)), ==,
			-TIDEMARK_EUSAGE);
}

TEST(calls, requests_of_other_versions)
{
	struct {
		struct tidemark_request known;
		uint64_t more;
	} request = { .known = { .size = sizeof(request), .table = "report" } };

	save_lossy_capture(c);
	g_assert_cmpint(try_query(&request), ==, 0);
	request.more = 1;
	g_assert_cmpint(try_query(&request), ==, -TIDEMARK_EUSAGE);

	request.known = *REQUEST(.table = "report", .by = "nonsense");
	g_assert_cmpint(try_query(&request), ==, -TIDEMARK_EUSAGE);
	request.known.size = offsetof(struct tidemark_request, by);
	g_assert_cmpint(try_query(&request), ==, 0);
	for (int bit = 7; bit < 64; bit++)
		expect(try_query(REQUEST(.table = "report",
					 .flags = 1ULL << bit)) ==
			       -TIDEMARK_EUSAGE,
		       "flag %d should be refused", bit);
}

TEST(calls, errors_tell_whose_fault_it_is)
{
	save_lossy_capture(c);
	g_assert_cmpint(try_open("missing", NULL), ==, -ENOENT);
	g_assert_cmpint(try_query(REQUEST(.table = "record")), ==,
			-TIDEMARK_EUSAGE);
	g_assert_cmpint(try_query(REQUEST(SCRIPT_CSV, .cpu = "x")), ==,
			-TIDEMARK_EUSAGE);
	g_assert_cmpint(
		try_query(REQUEST(.table = "report", .format = TIDEMARK_HTML)),
		==, -TIDEMARK_EUSAGE);
}

TEST(calls, cancelling_ends_the_reads)
{
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	const char *text;
	size_t size;

	link_demos();
	capture = open_ok("demo", NULL);
	for (int reads = 0; reads < 2; reads++) {
		table = query_ok(capture, REQUEST(SCRIPT_CSV));
		if (reads)
			g_assert_cmpint(tidemark_read(table, &text, &size), ==,
					1);
		tidemark_cancel(table);
		g_assert_cmpint(tidemark_read(table, &text, &size), ==,
				-ECANCELED);
		g_assert_cmpint(tidemark_read(table, &text, &size), ==,
				-ECANCELED);
		g_assert_nonnull(tidemark_table_error(table));
		tidemark_table_close(table);
	}
	tidemark_close(capture);
}

struct progress {
	size_t done;
	size_t total;
	bool went_back;
	int gate; /* the first call reads a byte from it, unless it is 0 */
};

static void on_progress(void *data, size_t done, size_t total)
{
	struct progress *progress = data;
	char byte;

	if (progress->gate && read(progress->gate, &byte, 1) == 1)
		progress->gate = 0;
	progress->went_back |= done < progress->done || done > total;
	progress->done = done;
	progress->total = total;
}

/* A report has no row before the decode ends, and the callback holds that up. */
TEST(calls, progress_and_waiting)
{
	struct progress progress = {};
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	int gate[2];

	link_demos();
	g_assert_no_errno(pipe(gate));
	progress.gate = gate[0];
	capture = open_ok("demo", NULL);
	table = query_ok(capture,
			 REQUEST(.table = "report", .format = TIDEMARK_CSV,
				 .progress = on_progress, .data = &progress));
	g_assert_cmpint(tidemark_wait(table, 50), ==, 0);
	g_assert_null(tidemark_table_summary(table));
	g_assert_cmpint(write(gate[1], "", 1), ==, 1);
	g_assert_cmpint(tidemark_wait(table, LONG_WAIT_MS), ==, 1);
	g_assert_cmpint(read_to_end(table, NULL), ==, 0);
	g_assert_cmpint(tidemark_wait(table, 0), ==, 1);
	g_assert_cmpuint(progress.total, >, 0);
	g_assert_false(progress.went_back);
	tidemark_table_close(table);
	tidemark_close(capture);
	close(gate[0]);
	close(gate[1]);
}

TEST(calls, notes_and_losses_are_data)
{
	const struct tidemark_summary *summary;
	const struct tidemark_note *note;
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	int losses = 0;

	save_lossy_capture(c);
	run_ok(SCRIPT "capture");
	capture = open_ok("capture", NULL);
	table = query_ok(capture, REQUEST(SCRIPT_CSV));
	g_assert_null(tidemark_table_note(table, 0));
	g_assert_cmpint(read_to_end(table, NULL), ==, 0);
	for (size_t i = 0; (note = tidemark_table_note(table, i)); i++) {
		expect(!!strstr(last.err, note->text), "it should print %s",
		       note->text);
		losses += note->kind == TIDEMARK_LOSS && note->cpu == 1 &&
			  note->count == 17;
	}
	g_assert_cmpint(losses, ==, 1);
	summary = tidemark_table_summary(table);
	g_assert_cmpuint(summary->exact, ==, 4);
	g_assert_cmpuint(summary->ambiguous, ==, 0);
	g_assert_cmpuint(summary->unknown, ==, 1);
	tidemark_table_close(table);
	tidemark_close(capture);
}

static void decode_once(const char *path)
{
	struct tidemark_capture *capture = open_ok(path, NULL);

	g_free(transcript(capture,
			  REQUEST(.table = "report", .by = "srcline")));
	tidemark_close(capture);
}

TEST(calls, nothing_is_printed)
{
	int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
	int file = creat("printed", 0600);

	link_demos();
	save_lossy_capture(c);
	run_ok("truncate -s -9 capture/perf.data");
	fflush(NULL);
	dup2(file, STDOUT_FILENO);
	dup2(file, STDERR_FILENO);
	try_open("missing", NULL);
	try_query(REQUEST(.table = "report", .by = "nonsense"));
	decode_once("capture");
	decode_once("demo-flight");
	fflush(NULL);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	close(out);
	close(err);
	close(file);
	run_ok("cat printed");
	expect_output("");
}

static bool names_the_function(const struct tidemark_options *options)
{
	struct tidemark_capture *capture = open_ok("capture", options);
	g_autofree char *rows = transcript(
		capture, REQUEST(.table = "script", .fields = "symbol"));

	tidemark_close(capture);
	return strstr(rows, "\nschedule_tail\n");
}

/* The harness has made the test's directory $HOME. */
TEST(calls, no_cache_is_read_unless_named)
{
	kernel_describe(c);
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 3200, "schedule_tail", exactly(&bob));
	capture_save(c);
	kernel_move_to_cache();
	g_assert_false(names_the_function(NULL));
	g_assert_true(names_the_function(OPTIONS(.build_id_cache = ".debug")));
}
