// SPDX-License-Identifier: GPL-2.0-only
/* The input is the intervals file of a capture whose markers are given. */
#include "capture/layout.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_free(fuzz_write(TMK_FILE_INTERVALS, data, size));
	fuzz_list_intervals();
	return 0;
}
