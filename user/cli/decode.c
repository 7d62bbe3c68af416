// SPDX-License-Identifier: GPL-2.0-only
#include "capture/layout.h"
#include "decode.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "destination.h"
#include "pager.h"

#define DEFAULT_WIDTH 100
#define MAX_WIDTH 10000
#define MAX_JOBS 1024
#define MAX_CORE_MHZ 100000
#define PROGRESS_DELAY_US 500000
#define PROGRESS_INTERVAL_US 100000

static struct tmk_options options;
static char *format_name;
static char *output_path;
static char *ignored;
static gboolean strict;
static gboolean no_pager;
static gboolean stdio;
static int width = DEFAULT_WIDTH;

/* G_OPTION_ARG_FILENAME is GLib's name for bytes in no particular encoding. */
#define TEXT(name, to, what, help)                                \
	{                                                         \
		name, 0, 0, G_OPTION_ARG_FILENAME, to, help, what \
	}
#define LIST(name, to, what, help)                                      \
	{                                                               \
		name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, to, help, what \
	}

static const GOptionEntry entries[] = {
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME, &options.capture,
	  "Read this capture", "CAPTURE" },
	LIST("aux", &options.raw, "FORMAT:CPU=FILE",
	     "Add a raw spe, pt or etm buffer"),
	LIST("aux-config", &options.raw_config, "NAME=NUMBER",
	     "A setting of the unit that wrote the raw buffers"),
	TEXT("kallsyms", &options.kallsyms, "FILE", "A copy of /proc/kallsyms"),
	TEXT("vmlinux", &options.vmlinux, "FILE", "The kernel, with symbols"),
	TEXT("symfs", &options.symfs, "DIR", "Look for programs under DIR"),
	TEXT("pid", &options.filter.pids, "LIST", "Only these processes"),
	TEXT("tid", &options.filter.tids, "LIST", "Only these threads"),
	TEXT("comm", &options.filter.comms, "LIST",
	     "Only threads so named; * and ? are wildcards"),
	LIST("cgroup", &options.filter.cgroups, "PATH",
	     "Only this cgroup and those below it; repeatable"),
	TEXT("cpu", &options.filter.cpus, "LIST", "Only these CPUs"),
	TEXT("time", &options.filter.times, "START,STOP",
	     "Only these seconds on perf's clock"),
	LIST("event", &options.filter.events, "NAME", "Only this event"),
	{ "exact-only", 0, 0, G_OPTION_ARG_NONE, &options.filter.exact_only,
	  "Leave out what is ambiguous or unknown", NULL },
	TEXT("ignore", &ignored, "LIST",
	     "Do without markers, context, switch-records, address-rule or kernel-text"),
	{ "min-core-mhz", 0, 0, G_OPTION_ARG_INT, &options.min_core_mhz,
	  "The slowest that a core ran, to bound SPE latencies", "MHZ" },
	{ "jobs", 'j', 0, G_OPTION_ARG_INT, &options.jobs,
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
	{ "width", 0, 0, G_OPTION_ARG_INT, &width,
	  "Fit the text into N columns (default: 100); 0 prints it whole",
	  "N" },
	{}
};

static const GOptionEntry file_entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
	  "Write to FILE", "FILE" },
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

static int parse_ignored(void)
{
	/* In the order of the TMK_IGNORE_* bits. */
	static const char kinds[] =
		"markers|context|switch-records|address-rule|kernel-text";
	g_auto(GStrv) names = g_strsplit(ignored ?: "", ",", 0);

	for (char **name = names; *name; name++) {
		int index = index_in(kinds, *name);

		if (index < 0)
			return cli_misuse("--ignore takes %s, not '%s'", kinds,
					  *name);
		options.ignore |= BIT(index);
	}
	return 0;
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
	if (argc > (options.capture ? 1 : 2))
		return cli_misuse("one capture at a time: '%s' is a second",
				  argv[options.capture ? 1 : 2]);
	if (argc == 2)
		options.capture = g_strdup(argv[1]);
	if (options.capture || options.raw)
		return 0;
	options.capture = access(DEFAULT_CAPTURE, F_OK) ? TMK_FILE_PERF :
							  DEFAULT_CAPTURE;
	if (access(options.capture, F_OK))
		return cli_misuse(
			"there is no " DEFAULT_CAPTURE " or " TMK_FILE_PERF
			" here: name a capture, or raw buffers with --aux");
	return 0;
}

static int parse(const struct cli_decoder *decoder, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[CAPTURE]");
	g_autoptr(GStringChunk) strings = g_string_chunk_new(16);
	const GOptionEntry format[] = { TEXT("format", &format_name,
					     decoder->formats, "How to print"),
					{} };

	g_option_context_set_summary(context, decoder->summary);
	g_option_context_set_description(
		context,
		"CAPTURE is a capture directory, a perf.data, or - for a perf pipe.\nThe default is " DEFAULT_CAPTURE
		", or else " TMK_FILE_PERF ".\n");
	if (decoder->formats)
		g_option_context_add_main_entries(context, format, NULL);
	g_option_context_add_main_entries(
		context, decoder->create_file ? file_entries : text_entries,
		NULL);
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
	if (width < 0 || width > MAX_WIDTH)
		return cli_misuse("--width takes 0 to %d", MAX_WIDTH);
	if (format_name && index_in(decoder->formats, format_name) < 0)
		return cli_misuse("--format takes %s, not '%s'",
				  decoder->formats, format_name);
	if (options.jobs < 0 || options.jobs > MAX_JOBS)
		return cli_misuse("-j takes 1 to %d", MAX_JOBS);
	if (options.min_core_mhz < 0 || options.min_core_mhz > MAX_CORE_MHZ)
		return cli_misuse("--min-core-mhz takes 1 to %d", MAX_CORE_MHZ);
	return parse_ignored();
}

/* Only a decode that takes a while shows it, and the last call erases it. */
static void show_progress(size_t done, size_t total)
{
	static s64 due;
	static bool shown;
	s64 now = g_get_monotonic_time();

	due = due ?: now + PROGRESS_DELAY_US;
	if (done == total && shown) {
		fputs("\r\033[K", stderr);
	} else if (done < total && now >= due) {
		fprintf(stderr, "\rtidemark: %zu%%", 100 * done / total);
		due = now + PROGRESS_INTERVAL_US;
		shown = true;
	}
}

static void summarize(const struct tmk_summary *summary)
{
	const u64 *rows = summary->rows;
	u64 total = rows[TMK_EXACT] + rows[TMK_AMBIGUOUS] + rows[TMK_UNKNOWN];

	cli_say("%" PRIu64 " rows: %" PRIu64 " exact, %" PRIu64
		" ambiguous, %" PRIu64 " unknown",
		total, rows[TMK_EXACT], rows[TMK_AMBIGUOUS], rows[TMK_UNKNOWN]);
}

static int conclude(int ret, const struct tmk_notes *notes,
		    const struct tmk_summary *summary,
		    const struct tmk_error *err)
{
	g_auto(GStrv) lines = tmk_notes_list(notes);

	if (ret == -EPIPE)
		return EXIT_SUCCESS;
	if (ret == -TMK_EUSAGE)
		return cli_misuse("%s", err->message);
	for (char **line = lines; *line; line++)
		cli_say("%s", *line);
	if (ret)
		return cli_fail(err);
	if (summary)
		summarize(summary);
	if (!strict || !tmk_notes_have_loss(notes))
		return EXIT_SUCCESS;
	cli_say("--strict: part of the capture was lost or damaged");
	return EXIT_FAILURE;
}

static int run(const struct cli_decoder *decoder, int fd,
	       struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err)
{
	/* In the order of enum tmk_format. */
	int format = index_in("text|csv|json|jsonl", format_name ?: "text");
	struct tmk_output *output;
	int ret;

	if (decoder->run)
		return decoder->run(&options, format, notes, summary, err);
	output = decoder->create_file ? decoder->create_file(format_name, err) :
					decoder->create(format, err);
	if (!output)
		return -TMK_EUSAGE;
	output->width = width;
	ret = tmk_decode(&options, output, fd, notes, summary, err);
	tmk_output_destroy(output);
	return ret;
}

int cli_decode(const struct cli_decoder *decoder, int argc, char **argv)
{
	struct tmk_summary summary = {};
	struct cli_destination to;
	struct tmk_notes *notes;
	struct tmk_error err;
	int ret = parse(decoder, argc, argv);

	if (ret)
		return ret;
	/* Rows on a terminal show progress themselves. */
	if (isatty(STDERR_FILENO) &&
	    !(decoder->streams && isatty(STDOUT_FILENO)))
		options.progress = show_progress;
	/* Writes then fail, with a cause. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	notes = tmk_notes_create();
	ret = cli_destination_open(&to, output_path, decoder->seeks, &options,
				   &err);
	if (!decoder->create_file && !no_pager)
		cli_pager_start();
	ret = ret ?: run(decoder, to.fd, notes, &summary, &err);
	cli_pager_wait();
	ret = tmk_notes_check(notes, &err) ?: ret;
	ret = conclude(ret, notes, decoder->is_quiet ? NULL : &summary, &err);
	ret = cli_destination_close(&to, ret);
	tmk_notes_destroy(notes);
	return ret;
}
