// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static char *keys;

static const GOptionEntry entries[] = {
	{ "by", 0, 0, G_OPTION_ARG_FILENAME, &keys,
	  "Group by any of thread (the default), process, cpu, symbol, dso, cgroup",
	  "LIST" },
	{}
};

static struct tmk_output *create(enum tmk_format format, struct tmk_error *err)
{
	return tmk_report_create(format, keys, err);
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
