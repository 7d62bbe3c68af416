// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static const GOptionEntry entries[] = {
	CLI_TEXT(
		"by", 0, &cli_request.by, "LIST",
		"Group by any of thread (the default), process, comm, cgroup, cpu; with other, by who had the CPU meanwhile"),
	CLI_TEXT(
		"sort", 's', &cli_request.sort, "LIST",
		"Sort by these columns: figures from the largest, keys from the smallest"),
	CLI_FLAG("origin", "Add the columns host and capture"),
	CLI_FLAG(
		"timeline",
		"Tell in order what happened to the threads of --tid, or to that of a trigger"),
	{}
};

int cmd_sched(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Show when each thread ran, and what kept it from running.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.fits_width = true,
		.is_quiet = true,
		.table = "sched",
	};

	return cli_decode(&decoder, argc, argv);
}
