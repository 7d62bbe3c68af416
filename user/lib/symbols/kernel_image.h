/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the kernel's symbols and text, and checks that they fit the capture. */
#ifndef TMK_SYMBOLS_KERNEL_IMAGE_H
#define TMK_SYMBOLS_KERNEL_IMAGE_H

#include "model/sideband.h"
#include "symbols/elf_file.h"
#include "util/notes.h"

/* Each may be NULL. A fault in one that the user named is an error. */
struct tmk_kernel_paths {
	const char *kallsyms;
	const char *vmlinux;
	const char *saved_kallsyms;
	const char *saved_kcore;
	const char *build_id_cache;
	bool uses_debuginfod;
	bool wants_vmlinux; /* even if other files give the symbols */
};

struct tmk_kernel_image {
	struct tmk_kernel_paths paths;
	struct tmk_kernel kernel;
	GPtrArray *texts; /* these hold the names of the symbols */
	GStringChunk *names; /* and this those of the stubs */
	char *namesakes; /* see namesakes.h */
	GArray *stubs; /* symbols for the modules' PLT entries */
	char *cached_kallsyms; /* its path, if it came from perf's cache or /proc */
	struct tmk_elf *vmlinux;
	struct tmk_elf *kcore;

	/* These four go with @vmlinux. */
	u64 shift; /* from its addresses to those at which it ran */
	GArray *variables; /* its symbols, at those */
	struct tmk_program program;
	struct tmk_lines_table *lines;
};

/* Call tmk_kernel_image_deinit() also if this fails. */
int tmk_kernel_image_init(struct tmk_kernel_image *image,
			  const struct tmk_kernel_paths *paths,
			  const struct tmk_sideband *sideband,
			  struct tmk_notes *notes, struct tmk_error *err);

void tmk_kernel_image_deinit(struct tmk_kernel_image *image);

#endif /* TMK_SYMBOLS_KERNEL_IMAGE_H */
