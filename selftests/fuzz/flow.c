// SPDX-License-Identifier: GPL-2.0-only
/* Makes a capture around fuzzed code and trace, so that the trace is followed. */
#include "flow.h"

#include <glib/gstdio.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The encoders make the seed. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	g_autofree char *path =
		g_build_filename(g_getenv("TMK_FUZZ_SEEDS"), "encoded", NULL);
	uint8_t code[FUZZ_CODE_SIZE] = {};
	struct capture c;

	if (g_chdir(fuzz_directory()))
		g_error("cannot enter %s", fuzz_directory());
	capture_init(&c);
	fuzz_load_program(&c, code);
	fuzz_add_seed(&c);
	g_byte_array_prepend(capture_trace(&c), code, sizeof(code));
	save_array(path, capture_trace(&c));
	capture_deinit(&c);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tidemark_options options = {};
	struct capture c;

	if (size <= FUZZ_CODE_SIZE)
		return 0;
	capture_init(&c);
	fuzz_load_program(&c, data);
	mark_start(&c, 500, &ann);
	mark_switch(&c, 1900, 2100, &ann, &bob);
	mark_stop(&c, 100000, &bob);
	put(capture_trace(&c), data + FUZZ_CODE_SIZE, size - FUZZ_CODE_SIZE);
	perf_span(&c, 90000, &bob, ETM_UNFORMATTED);
	capture_save(&c);
	capture_deinit(&c);
	options.symfs = g_file_test("root", G_FILE_TEST_EXISTS) ? "root" : ".";
	if (size % 2)
		fuzz_decode("capture", options, size / 2);
	else
		fuzz_compare_sums("capture", options);
	return 0;
}
