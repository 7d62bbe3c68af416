// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static struct tmk_output *create(const char *format, struct tmk_error *err)
{
	return tmk_inject_create();
}

int cmd_inject(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a perf.data of samples with their true threads.",
		.create_file = create,
		.seeks = true,
	};

	return cli_decode(&decoder, argc, argv);
}
