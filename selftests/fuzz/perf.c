// SPDX-License-Identifier: GPL-2.0-only
/* The input is a perf.data, with whatever trace it holds. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *path = fuzz_write("input", data, size);

	fuzz_decode(path, (struct tidemark_options){}, size);
	return 0;
}
