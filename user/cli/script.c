// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static char *fields;
static gboolean blocks;
static gboolean origin;

static const GOptionEntry entries[] = {
	{ "fields", 'F', 0, G_OPTION_ARG_FILENAME, &fields,
	  "Print only these columns", "LIST" },
	{ "blocks", 0, 0, G_OPTION_ARG_NONE, &blocks,
	  "For PT and ETM, start a row at every branch", NULL },
	{ "origin", 0, 0, G_OPTION_ARG_NONE, &origin,
	  "Add the columns host and capture", NULL },
	{}
};

static struct tmk_output *create(enum tmk_format format, struct tmk_error *err)
{
	struct tmk_output *output = tmk_script_create(format, fields, err);

	if (output) {
		output->wants |= blocks ? TMK_WANTS_BLOCKS : 0;
		output->shows_origin = origin;
	}
	return output;
}

int cmd_script(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Print each sample or run of instructions, with its thread.",
		.entries = entries,
		.formats = "text|csv|jsonl",
		.streams = true,
		.create = create,
	};

	return cli_decode(&decoder, argc, argv);
}
