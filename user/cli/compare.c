// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"

int cmd_compare(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Count the samples that two methods give to different threads.\n\n"
			"  markers         the module's markers, with the address rule\n"
			"  context         context packets, as they are\n"
			"  switch-records  perf's method: change at each switch-out record\n"
			"  bracket         perf's out and in records, with the address rule\n\n"
			"context-ahead is kernel code between the write of CONTEXTIDR and the\n"
			"switch, where a context packet already names the next thread.",
		.formats = "text|csv|json|jsonl",
		.table = "compare",
	};

	return cli_decode(&decoder, argc, argv);
}
