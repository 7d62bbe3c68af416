// SPDX-License-Identifier: GPL-2.0-only
/* The input is the marker file of a capture whose other files are given. */
#include "capture/layout.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_free(fuzz_write(TMK_FILE_MARKERS, data, size));
	fuzz_decode(fuzz_directory(), (struct tidemark_options){}, size);
	return 0;
}
