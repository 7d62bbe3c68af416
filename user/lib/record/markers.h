/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills the marker file from a running recording, on threads of its own. */
#ifndef TMK_RECORD_MARKERS_H
#define TMK_RECORD_MARKERS_H

#include "record/device.h"
#include "record/kernel.h"

struct tmk_live_markers;

/* Called on the thread, as soon as an error ends it. */
typedef void (*tmk_markers_failed_fn)(const void *data,
				      const struct tmk_error *err);

/* @device, and the empty file @fd, must last until the markers are finished. */
int tmk_live_markers_start(struct tmk_device *device, int fd,
			   tmk_markers_failed_fn failed, const void *data,
			   struct tmk_live_markers **markers,
			   struct tmk_error *err);

/* From now on, changes to @kernel go into the file too. It must last as long. */
void tmk_live_markers_follow(struct tmk_live_markers *markers,
			     struct tmk_kernel_copy *kernel);

/*
 * Stops the recording, completes the file and frees @markers. Also reports an
 * error that ended the thread early.
 */
int tmk_live_markers_finish(struct tmk_live_markers *markers,
			    struct tmk_error *err);

#endif /* TMK_RECORD_MARKERS_H */
