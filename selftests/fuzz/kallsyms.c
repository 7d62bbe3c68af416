// SPDX-License-Identifier: GPL-2.0-only
/* The input is both the kallsyms and a JIT map of a given capture. */
#include "capture/layout.h"
#include "fuzz.h"
#include "symbols/jit.h"

static void read_jit_map(const u8 *data, size_t size)
{
	struct tmk_dso_paths paths = { .capture = fuzz_directory() };
	struct tmk_notes *notes = tmk_notes_create();
	struct tmk_sideband sideband = {};
	struct tmk_dsos dsos = { .paths = paths,
				 .sideband = &sideband,
				 .notes = notes };
	struct tmk_jit_maps maps;

	g_free(fuzz_write("perf-1.map", data, size));
	tmk_jit_maps_init(&maps, &dsos);
	tmk_symtab_at(tmk_jit_map_of(&maps, 1)->symbols, size);
	tmk_jit_maps_deinit(&maps);
	tmk_notes_destroy(notes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	read_jit_map(data, size);
	g_free(fuzz_write(TMK_FILE_KALLSYMS, data, size));
	fuzz_decode(fuzz_directory(), (struct tidemark_options){}, size);
	return 0;
}
