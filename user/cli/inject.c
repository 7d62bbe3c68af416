// SPDX-License-Identifier: GPL-2.0-only
#include "inject/inject.h"

#include "api/handles.h"
#include "decode.h"

static char *letters;
static struct tmk_itrace itrace;

static const GOptionEntry entries[] = {
	CLI_TEXT(
		"itrace", 0, &letters, "LETTERS",
		"Which samples to make of the trace, and how often, as in perf"),
	{}
};

static int check(const char *format)
{
	struct tmk_error err;

	return tmk_itrace_parse(&itrace, letters, &err) ?
		       cli_misuse("%s", err.message) :
		       0;
}

static int run(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_inject(query, &itrace, err) ?:
						 tmk_decode_explain(query, err);
}

static int write_file(struct tidemark_capture *capture, int fd,
		      struct tidemark_table **table)
{
	return tmk_table_run(capture, &cli_request, fd, run, table);
}

int cmd_inject(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a perf.data of samples with their true threads.",
		.entries = entries,
		.check = check,
		.write = write_file,
		.seeks = true,
	};

	return cli_decode(&decoder, argc, argv);
}
