/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address in a task, at a time, to its file and function. */
#ifndef TMK_IMAGE_IMAGES_H
#define TMK_IMAGE_IMAGES_H

#include "image/kernel_image.h"
#include "image/spaces.h"

struct tmk_images {
	struct tmk_kernel_image kernel_image;
	struct tmk_dsos dsos;
	struct tmk_spaces *spaces;
};

/* Call tmk_images_deinit() also if this fails. */
int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *paths, const char *symfs,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err);
void tmk_images_deinit(struct tmk_images *images);

/* One thread's view, with a cache of its own. */
struct tmk_locator;

struct tmk_locator *tmk_locator_create(struct tmk_images *images);
void tmk_locator_destroy(struct tmk_locator *locator);

/* Sets the location of events that have their owner. */
void tmk_locate(struct tmk_locator *locator, struct tmk_event *events,
		size_t count);

#endif /* TMK_IMAGE_IMAGES_H */
