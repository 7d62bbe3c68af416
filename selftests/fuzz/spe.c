// SPDX-License-Identifier: GPL-2.0-only
/* The input is a raw SPE buffer, to be merged with given markers. */
#include "decode/source.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *path = fuzz_write("input", data, size);
	g_autofree char *buffer = g_strconcat("spe:0=", path, NULL);
	struct tidemark_options options = { .aux = (const char *[]){ buffer,
								     NULL } };

	if (tmk_spe_source.find_sync(data, size) > size)
		g_error("a sync point beyond the buffer");
	fuzz_decode(fuzz_directory(), options, size);
	return 0;
}
