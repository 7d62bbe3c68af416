// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static const GOptionEntry entries[] = {
	CLI_TEXT(
		"by", 0, &cli_request.by, "LIST",
		"Group by any of thread (the default), process, comm, cpu, cgroup, event, mode, handler, dso, symbol, ip, srcline, operation, level, data, page, cacheline"),
	CLI_TEXT(
		"sort", 's', &cli_request.sort, "LIST",
		"Sort by these columns: figures from the largest, keys from the smallest"),
	CLI_FLAG("children", "Add the cost of all that each function calls"),
	CLI_FLAG("no-children", "Leave that out (the default)"),
	{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE,
	  &cli_request.percent_limit, "Leave out rows with a smaller share",
	  "PERCENT" },
	CLI_FLAG(
		"load-latency",
		"Add the median and 99th percentile of loads, whatever the keys"),
	CLI_FLAG("origin", "Add the columns host and capture"),
	{}
};

int cmd_report(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary = "Sum up a capture, by thread or by other keys.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.fits_width = true,
		.table = "report",
	};

	return cli_decode(&decoder, argc, argv);
}
