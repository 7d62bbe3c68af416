/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills the marker file from a running recording, on a thread of its own. */
#ifndef TMK_LIVE_MARKERS_H
#define TMK_LIVE_MARKERS_H

#include "live/device.h"

struct tmk_live_markers;

/* @device, and the empty file @fd, must last until the markers are finished. */
int tmk_live_markers_start(struct tmk_device *device, int fd,
			   struct tmk_live_markers **markers,
			   struct tmk_error *err);

/*
 * Stops the recording, completes the file and frees @markers. Also reports an
 * error that ended the thread early.
 */
int tmk_live_markers_finish(struct tmk_live_markers *markers,
			    struct tmk_error *err);

#endif /* TMK_LIVE_MARKERS_H */
