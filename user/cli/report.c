// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static struct tmk_report_options options;
static gboolean origin;

static const GOptionEntry entries[] = {
	{ "by", 0, 0, G_OPTION_ARG_FILENAME, &options.keys,
	  "Group by any of thread (the default), process, comm, cpu, cgroup, event, mode, handler, dso, symbol, ip, srcline, operation, level, data, page, cacheline",
	  "LIST" },
	{ "sort", 's', 0, G_OPTION_ARG_FILENAME, &options.order,
	  "Sort by these columns: figures from the largest, keys from the smallest",
	  "LIST" },
	{ "children", 0, 0, G_OPTION_ARG_NONE, &options.children,
	  "Add the cost of all that each function calls", NULL },
	{ "no-children", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE,
	  &options.children, "Leave that out (the default)", NULL },
	{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &options.percent_limit,
	  "Leave out rows with a smaller share", "PERCENT" },
	{ "load-latency", 0, 0, G_OPTION_ARG_NONE, &options.latency,
	  "Add the median and 99th percentile of loads, whatever the keys",
	  NULL },
	{ "origin", 0, 0, G_OPTION_ARG_NONE, &origin,
	  "Add the columns host and capture", NULL },
	{}
};

static struct tmk_output *create(enum tmk_format format, struct tmk_error *err)
{
	struct tmk_output *output = NULL;

	if (options.percent_limit >= 0 && options.percent_limit <= 100)
		output = tmk_report_create(format, &options, err);
	else
		tmk_fail(err, TMK_EUSAGE, "--percent-limit takes 0 to 100");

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
		.fits_width = true,
		.create = create,
	};

	return cli_decode(&decoder, argc, argv);
}
