/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address in a task, at a time, to its file, function and code. */
#ifndef TMK_IMAGE_IMAGES_H
#define TMK_IMAGE_IMAGES_H

#include "image/jit.h"
#include "image/kernel_image.h"
#include "image/pokes.h"
#include "image/spaces.h"

struct tmk_images {
	struct tmk_kernel_image kernel_image;
	struct tmk_pokes pokes;
	struct tmk_dsos dsos;
	struct tmk_jit_maps jit_maps;
	struct tmk_spaces *spaces;
};

/* Call tmk_images_deinit() also if this fails. */
int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *kernel_paths,
		    const struct tmk_dso_paths *dso_paths,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err);
void tmk_images_deinit(struct tmk_images *images);

/* One thread's view, with a cache of its own. */
struct tmk_locator;

struct tmk_locator *tmk_locator_create(struct tmk_images *images);
void tmk_locator_destroy(struct tmk_locator *locator);

/* User code needs its owner. The result is valid until the next call. */
const struct tmk_code *tmk_locate(struct tmk_locator *locator,
				  const struct tmk_event *event);

/* "FILE:LINE" for user code with debug information, or NULL. */
const char *tmk_locate_line(struct tmk_locator *locator,
			    const struct tmk_event *event);

#endif /* TMK_IMAGE_IMAGES_H */
