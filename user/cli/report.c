// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static char *keys;
static char *order;
static gboolean origin;

static const GOptionEntry entries[] = {
	{ "by", 0, 0, G_OPTION_ARG_FILENAME, &keys,
	  "Group by any of thread (the default), process, cpu, symbol, dso, cgroup, event",
	  "LIST" },
	{ "sort", 0, 0, G_OPTION_ARG_FILENAME, &order,
	  "Sort by these columns: figures from the largest, keys from the smallest",
	  "LIST" },
	{ "origin", 0, 0, G_OPTION_ARG_NONE, &origin,
	  "Add the columns host and capture", NULL },
	{}
};

static struct tmk_output *create(enum tmk_format format, struct tmk_error *err)
{
	struct tmk_output *output = tmk_report_create(format, keys, order, err);

	if (output)
		output->shows_origin = origin;
	return output;
}

int cmd_report(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary = "Sum up a capture, by thread or by other keys.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.create = create,
	};

	return cli_decode(&decoder, argc, argv);
}
