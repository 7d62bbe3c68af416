// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"
#include "decode.h"

static gboolean timeline;

static const GOptionEntry entries[] = {
	{ "timeline", 0, 0, G_OPTION_ARG_NONE, &timeline,
	  "Tell in order what happened to the threads of --tid, or to that of a trigger",
	  NULL },
	{}
};

static struct tmk_output *create(enum tmk_format format, struct tmk_error *err)
{
	return timeline ? tmk_story_create(format) : tmk_sched_create(format);
}

int cmd_sched(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Show when each thread ran, and what kept it from running.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.fits_width = true,
		.is_quiet = true,
		.create = create,
	};

	return cli_decode(&decoder, argc, argv);
}
