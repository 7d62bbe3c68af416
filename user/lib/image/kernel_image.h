/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the kernel's symbols and text, and checks that they fit the capture. */
#ifndef TMK_IMAGE_KERNEL_IMAGE_H
#define TMK_IMAGE_KERNEL_IMAGE_H

#include "base/notes.h"
#include "base/sideband.h"
#include "image/elf_file.h"

#define TMK_KERNEL_DSO "[kernel.kallsyms]"

/* Each may be NULL. A fault in one that the user named is an error. */
struct tmk_kernel_paths {
	const char *kallsyms;
	const char *vmlinux;
	const char *saved_kallsyms;
	const char *saved_kcore;
	const char *build_id_cache;
};

struct tmk_kernel_image {
	struct tmk_kernel_paths paths;
	struct tmk_kernel kernel;
	GStringChunk *names; /* of the symbols from kallsyms */
	char *cached_kallsyms; /* its path, if it came from perf's cache or /proc */
	struct tmk_elf *vmlinux;
	struct tmk_elf *kcore;
};

/* Does what needs no knowledge of the capture, which is most of the work. */
void tmk_kernel_image_init(struct tmk_kernel_image *image,
			   const struct tmk_kernel_paths *paths,
			   struct tmk_notes *notes);
int tmk_kernel_image_fit(struct tmk_kernel_image *image,
			 const struct tmk_sideband *sideband,
			 struct tmk_notes *notes, struct tmk_error *err);
void tmk_kernel_image_deinit(struct tmk_kernel_image *image);

#endif /* TMK_IMAGE_KERNEL_IMAGE_H */
