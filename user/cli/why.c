// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static const GOptionEntry entries[] = {
	CLI_FLAG("timeline", "List the parts of the path in order"),
	CLI_FLAG("origin", "Add the columns host and capture"),
	{}
};

int cmd_why(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Follow a slow call to its cause, across threads. The call is that of the\n"
			"capture's trigger, or what --tid and --time name.",
		.entries = entries,
		.formats = "text|csv|json|jsonl|html",
		.table = "why",
		.fits_width = true,
		.is_quiet = true,
	};

	return cli_decode(&decoder, argc, argv);
}
