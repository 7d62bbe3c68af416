// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static const GOptionEntry entries[] = {
	CLI_TEXT(
		"by", 0, &cli_request.by, "KEY",
		"Sum by thread (the default) or process, or list uncore events by interval"),
	CLI_FLAG("command", "Only the recorded command and its descendants"),
	{}
};

/* Reads are on perf's clock, and intervals on that of the markers. */
static int choose_clock(const char *format)
{
	if (g_strcmp0(cli_request.by, "interval") != 0)
		cli_options.flags |= TIDEMARK_PERF_CLOCK;
	return 0;
}

int cmd_counters(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary = "Sum up the counters of a capture for each thread.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.check = choose_clock,
		.table = "counters",
	};

	return cli_decode(&decoder, argc, argv);
}
