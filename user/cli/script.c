// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static const GOptionEntry entries[] = {
	CLI_TEXT("fields", 'F', &cli_request.fields, "LIST",
		 "Print only these columns"),
	CLI_FLAG("blocks", "For PT and ETM, start a row at every branch"),
	CLI_FLAG("origin", "Add the columns host and capture"),
	{}
};

int cmd_script(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Print each sample or run of instructions, with its thread.",
		.entries = entries,
		.formats = "text|csv|jsonl",
		.streams = true,
		.table = "script",
	};

	return cli_decode(&decoder, argc, argv);
}
