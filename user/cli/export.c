// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

static struct tmk_output *create(const char *format, struct tmk_error *err)
{
	if (!format) {
		tmk_fail(err, EINVAL, "choose --format perfetto or folded");
		return NULL;
	}
	return strcmp(format, "folded") ? tmk_perfetto_create() :
					  tmk_folded_create();
}

int cmd_export(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a Perfetto trace, or folded stacks for a flame graph.",
		.formats = "perfetto|folded",
		.create_file = create,
	};

	return cli_decode(&decoder, argc, argv);
}
