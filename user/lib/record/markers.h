/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills the marker file from a running recording, on threads of its own. */
#ifndef TMK_RECORD_MARKERS_H
#define TMK_RECORD_MARKERS_H

#include "record/kernel.h"
#include "record/rings.h"
#include "record/waits.h"

struct tmk_live_markers;

struct tmk_markers_user {
	/* Called on a thread, as soon as an error ends it. */
	void (*failed)(void *data, const struct tmk_error *err);
	/* If set, this gets the records and the table of tasks, and the file only the rest. */
	tmk_records_fn take;
	void *data;
};

/* @rings, and the empty file @fd, must last until the markers are finished. */
int tmk_live_markers_start(const struct tmk_record_options *options,
			   struct tmk_rings *rings, int fd,
			   struct tmk_markers_user user,
			   struct tmk_live_markers **markers,
			   struct tmk_error *err);

/* From now on, changes to @kernel go into the file too. It must last as long. */
void tmk_live_markers_follow(struct tmk_live_markers *markers,
			     struct tmk_kernel_copy *kernel);

/* NULL unless they are being recorded. */
struct tmk_live_waits *tmk_live_markers_waits(struct tmk_live_markers *markers);

/*
 * Drains the rings, and calls @fn while they are not being read. If @thorough, it
 * first saves the changes to the kernel's code.
 */
int tmk_live_markers_pause(struct tmk_live_markers *markers, bool thorough,
			   int (*fn)(void *data, struct tmk_error *err),
			   struct tmk_error *err);

/*
 * Stops the recording, completes the file and frees @markers. Also reports an
 * error that ended the thread early.
 */
int tmk_live_markers_finish(struct tmk_live_markers *markers,
			    struct tmk_error *err);

#endif /* TMK_RECORD_MARKERS_H */
