// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "destination.h"
#include "pager.h"

#define PERF_DATA "perf.data"
#define DEFAULT_WIDTH 100
#define PROGRESS_DELAY_US 500000
#define PROGRESS_INTERVAL_US 100000

struct tidemark_options cli_options = { .size = sizeof(cli_options) };
struct tidemark_request cli_request = { .size = sizeof(cli_request),
					.width = DEFAULT_WIDTH };

static const char *capture_path;
static char *format_name;
static char *output_path;
static gboolean strict;
static gboolean no_pager;
static gboolean stdio;

#define LIST(name, to, what, help)                                      \
	{                                                               \
		name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, to, help, what \
	}

static const GOptionEntry entries[] = {
	CLI_TEXT("input", 'i', &capture_path, "CAPTURE", "Read this capture"),
	LIST("aux", &cli_options.aux, "FORMAT:CPU=FILE",
	     "Add a raw spe, pt or etm buffer"),
	LIST("aux-config", &cli_options.aux_config, "NAME=NUMBER",
	     "A setting of the unit that wrote the raw buffers"),
	CLI_TEXT("kallsyms", 0, &cli_options.kallsyms, "FILE",
		 "A copy of /proc/kallsyms"),
	CLI_TEXT("vmlinux", 0, &cli_options.vmlinux, "FILE",
		 "The kernel, with symbols"),
	CLI_TEXT("symfs", 0, &cli_options.symfs, "DIR",
		 "Look for programs under DIR"),
	CLI_TEXT("pid", 0, &cli_request.pid, "LIST", "Only these processes"),
	CLI_TEXT("tid", 0, &cli_request.tid, "LIST", "Only these threads"),
	CLI_TEXT("comm", 0, &cli_request.comm, "LIST",
		 "Only threads so named; * and ? are wildcards"),
	LIST("cgroup", &cli_request.cgroup, "PATH",
	     "Only this cgroup and those below it; repeatable"),
	CLI_TEXT("cpu", 0, &cli_request.cpu, "LIST", "Only these CPUs"),
	CLI_TEXT("time", 0, &cli_request.time, "START,STOP",
		 "Only these seconds on perf's clock"),
	LIST("event", &cli_request.event, "NAME", "Only this event"),
	CLI_FLAG("exact-only", "Leave out what is ambiguous or unknown"),
	CLI_TEXT(
		"ignore", 0, &cli_options.ignore, "LIST",
		"Do without markers, context, switch-records, address-rule or kernel-text"),
	{ "min-core-mhz", 0, 0, G_OPTION_ARG_INT, &cli_options.min_core_mhz,
	  "The slowest that a core ran, to bound SPE latencies", "MHZ" },
	{ "jobs", 'j', 0, G_OPTION_ARG_INT, &cli_options.jobs,
	  "Use N threads (default: one for each CPU)", "N" },
	{ "strict", 0, 0, G_OPTION_ARG_NONE, &strict,
	  "Fail if anything was lost or damaged", NULL },
	{}
};

static const GOptionEntry text_entries[] = {
	{ "no-pager", 0, 0, G_OPTION_ARG_NONE, &no_pager,
	  "Print straight to the terminal", NULL },
	{ "stdio", 0, 0, G_OPTION_ARG_NONE, &stdio,
	  "Does nothing: perf needs it to print text", NULL },
	{}
};

static const GOptionEntry width_entries[] = {
	{ "width", 0, 0, G_OPTION_ARG_INT, &cli_request.width,
	  "Fit the text into N columns (default: 100); 0 prints it whole",
	  "N" },
	{}
};

static const GOptionEntry file_entries[] = {
	CLI_TEXT("output", 'o', &output_path, "FILE", "Write to FILE"),
	{}
};

/* The index of @word in @words, which has '|' between them, or -1. */
static int index_in(const char *words, const char *word)
{
	g_auto(GStrv) list = g_strsplit(words, "|", 0);

	for (int i = 0; list[i]; i++)
		if (!strcmp(list[i], word))
			return i;
	return -1;
}

gboolean cli_set_flag(const char *option, const char *value, void *data,
		      GError **error)
{
	/* In the order of their bits. */
	static const char flags[] =
		"exact-only|origin|blocks|children|load-latency|timeline|command";

	if (!strcmp(option, "--no-children"))
		cli_request.flags &= ~TIDEMARK_CHILDREN;
	else
		cli_request.flags |= 1
				     << index_in(flags, option + strlen("--"));
	return TRUE;
}

/* GOption wants the space in "-j 2", which make and perf do not. */
static void expand_jobs(int argc, char **argv, GStringChunk *strings)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		g_autofree char *spelled = NULL;

		if (!g_str_has_prefix(argv[i], "-j") || !argv[i][2])
			continue;
		spelled = g_strconcat("--jobs=", argv[i] + 2, NULL);
		argv[i] = g_string_chunk_insert(strings, spelled);
	}
}

static int choose_capture(int argc, char **argv)
{
	if (argc > (capture_path ? 1 : 2))
		return cli_misuse("one capture at a time: '%s' is a second",
				  argv[capture_path ? 1 : 2]);
	if (argc == 2)
		capture_path = g_strdup(argv[1]);
	if (capture_path || cli_options.aux)
		return 0;
	capture_path = access(DEFAULT_CAPTURE, F_OK) ? PERF_DATA :
						       DEFAULT_CAPTURE;
	if (access(capture_path, F_OK))
		return cli_misuse(
			"there is no " DEFAULT_CAPTURE " or " PERF_DATA
			" here: name a capture, or raw buffers with --aux");
	return 0;
}

static int parse(const struct cli_decoder *decoder, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[CAPTURE]");
	g_autoptr(GStringChunk) strings = g_string_chunk_new(16);
	const GOptionEntry format[] = { CLI_TEXT("format", 0, &format_name,
						 decoder->formats,
						 "How to print"),
					{} };

	g_option_context_set_summary(context, decoder->summary);
	g_option_context_set_description(
		context,
		"CAPTURE is a capture directory, a perf.data, or - for a perf pipe.\nThe default is " DEFAULT_CAPTURE
		", or else " PERF_DATA ".\n");
	if (decoder->formats)
		g_option_context_add_main_entries(context, format, NULL);
	g_option_context_add_main_entries(
		context, decoder->write ? file_entries : text_entries, NULL);
	if (decoder->fits_width)
		g_option_context_add_main_entries(context, width_entries, NULL);
	if (decoder->entries)
		g_option_context_add_main_entries(context, decoder->entries,
						  NULL);
	g_option_context_add_main_entries(context, entries, NULL);
	expand_jobs(argc, argv, strings);
	if (cli_parse(context, &argc, &argv))
		return EXIT_USAGE;

	if (choose_capture(argc, argv))
		return EXIT_USAGE;
	if (format_name && index_in(decoder->formats, format_name) < 0)
		return cli_misuse("--format takes %s, not '%s'",
				  decoder->formats, format_name);
	cli_request.table = decoder->table;
	cli_request.width = decoder->fits_width ? cli_request.width : 0;
	cli_request.format =
		TIDEMARK_TEXT +
		index_in("text|csv|json|jsonl|html", format_name ?: "text");
	return decoder->check ? decoder->check(format_name) : 0;
}

/* Only a decode that takes a while shows it, and the last call erases it. */
static void show_progress(void *data, size_t done, size_t total)
{
	static int64_t due;
	static bool shown;
	int64_t now = g_get_monotonic_time();

	due = due ?: now + PROGRESS_DELAY_US;
	if (done == total && shown) {
		fputs("\r\033[K", stderr);
	} else if (done < total && now >= due) {
		fprintf(stderr, "\rtidemark: %zu%%", 100 * done / total);
		due = now + PROGRESS_INTERVAL_US;
		shown = true;
	}
}

static void summarize(const struct tidemark_summary *rows)
{
	cli_say("%" PRIu64 " rows: %" PRIu64 " exact, %" PRIu64
		" ambiguous, %" PRIu64 " unknown",
		rows->exact + rows->ambiguous + rows->unknown, rows->exact,
		rows->ambiguous, rows->unknown);
}

/* @error is the message for @ret. Returns the exit status. */
static int conclude(const struct cli_decoder *decoder,
		    const struct tidemark_table *table, int ret,
		    const char *error)
{
	bool has_loss;

	if (ret == -EPIPE)
		return EXIT_SUCCESS;
	if (ret == -TIDEMARK_EUSAGE)
		return cli_misuse("%s", error);
	has_loss = cli_say_notes(table);
	if (ret) {
		cli_say("%s", error);
		return EXIT_FAILURE;
	}
	if (!decoder->is_quiet)
		summarize(tidemark_table_summary(table));
	if (!strict || !has_loss)
		return EXIT_SUCCESS;
	cli_say("--strict: part of the capture was lost or damaged");
	return EXIT_FAILURE;
}

/* Sets *@error if it is the writing that fails. */
static int print(struct tidemark_table *table, char **error)
{
	const char *text;
	int ret, cause = 0;
	size_t size;

	while ((ret = tidemark_read(table, &text, &size)) > 0) {
		if (fwrite(text, 1, size, stdout) == size)
			continue;
		cause = errno;
		*error = g_strconcat("writing the output: ", g_strerror(cause),
				     NULL);
		clearerr(stdout);
		tidemark_cancel(table);
	}
	return cause ? -cause : ret;
}

int cli_open(const char *path, struct tidemark_options options,
	     struct tidemark_capture **capture)
{
	g_autofree char *cache =
		g_build_filename(g_get_home_dir(), ".debug", NULL);

	options.build_id_cache = cache;
	options.flags |= g_getenv("DEBUGINFOD_URLS") ? TIDEMARK_DEBUGINFOD : 0;
	return tidemark_open(path, &options, capture);
}

static int run(const struct cli_decoder *decoder, int fd)
{
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	g_autofree char *error = NULL;
	int ret;

	if (!decoder->write && !no_pager)
		cli_pager_start();
	cli_open(capture_path, cli_options, &capture);
	if (decoder->write)
		ret = decoder->write(capture, fd, &table);
	else
		ret = tidemark_query(capture, &cli_request, &table) ?:
			      print(table, &error);
	cli_pager_wait();
	ret = conclude(decoder, table, ret,
		       error ?: tidemark_table_error(table));
	tidemark_table_close(table);
	tidemark_close(capture);
	return ret;
}

/* A mistake is told before a large capture is read. */
static int check_request(void)
{
	struct tidemark_request request = cli_request;
	struct tidemark_table *table;
	int ret;

	/* The filters are the same for every command. */
	if (!request.table) {
		request.table = "script";
		request.format = TIDEMARK_TEXT;
	}
	ret = tidemark_query(NULL, &request, &table) ?
		      cli_misuse("%s", tidemark_table_error(table)) :
		      0;
	tidemark_table_close(table);
	return ret;
}

int cli_decode(const struct cli_decoder *decoder, int argc, char **argv)
{
	struct cli_destination to;
	int ret = parse(decoder, argc, argv) ?: check_request();

	if (ret)
		return ret;
	/* Rows on a terminal show progress themselves. */
	if (isatty(STDERR_FILENO) &&
	    !(decoder->streams && isatty(STDOUT_FILENO)))
		cli_request.progress = show_progress;
	/* Writes then fail, with a cause. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	setvbuf(stdout, NULL, _IONBF, 0);
	ret = cli_destination_open(&to, output_path, decoder->seeks,
				   capture_path, &cli_options);
	return cli_destination_close(&to, ret ?: run(decoder, to.fd));
}
