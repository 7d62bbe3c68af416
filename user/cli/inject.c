// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static char *itrace;

static const GOptionEntry entries[] = {
	{ "itrace", 0, 0, G_OPTION_ARG_FILENAME, &itrace,
	  "Which samples to make of the trace, and how often, as in perf",
	  "LETTERS" },
	{}
};

static struct tmk_output *create(const char *format, struct tmk_error *err)
{
	return tmk_inject_create(itrace, err);
}

int cmd_inject(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a perf.data of samples with their true threads.",
		.entries = entries,
		.create_file = create,
		.seeks = true,
	};

	return cli_decode(&decoder, argc, argv);
}
