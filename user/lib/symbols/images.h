/* SPDX-License-Identifier: GPL-2.0-only */
/* All the code that a capture names, and the function at any place in it. */
#ifndef TMK_SYMBOLS_IMAGES_H
#define TMK_SYMBOLS_IMAGES_H

#include "model/spaces.h"
#include "symbols/dso.h"
#include "symbols/jit.h"
#include "symbols/kernel_image.h"
#include "symbols/pokes.h"

struct tmk_images {
	struct tmk_kernel_image kernel_image;
	struct tmk_pokes pokes;
	struct tmk_dsos dsos;
	struct tmk_jit_maps jit_maps;
	struct tmk_spaces *spaces; /* the caller sets it before any lookup */
	struct tmk_spaces *data_spaces; /* likewise, for names of data */
	bool is_bare_metal; /* the capture knows of no kernel */
	bool noted_kernel;
	bool noted_jit;
	bool noted_lost_maps;
	bool noted_data_maps;
};

/* Call tmk_images_deinit() also if this fails. */
int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *kernel_paths,
		    const struct tmk_dso_paths *dso_paths,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err);
void tmk_images_deinit(struct tmk_images *images);

void tmk_images_in_kernel(struct tmk_images *images, u64 time, u64 address,
			  struct tmk_code *code);

/* The answers of these two hold at any time. In a file, the range of @code is one of offsets. */
void tmk_images_in_file(struct tmk_images *images, struct tmk_dso *dso,
			u64 offset, struct tmk_code *code);
void tmk_images_in_jit(struct tmk_images *images, const struct tmk_jit_map *map,
		       u64 address, struct tmk_code *code);

/* For an answer that need not hold for the next address. */
static inline void tmk_code_confine(struct tmk_code *code, u64 address)
{
	code->start = address;
	code->end = tmk_plus(address, 1);
}

#endif /* TMK_SYMBOLS_IMAGES_H */
