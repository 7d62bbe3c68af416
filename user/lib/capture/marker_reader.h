/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_CAPTURE_MARKER_READER_H
#define TMK_CAPTURE_MARKER_READER_H

#include "base/error.h"
#include "base/notes.h"
#include "base/sideband.h"

/*
 * Adds a marker file to @sideband, up to its last whole record. Sets the
 * clock, unless perf's records have done so.
 */
int tmk_markers_read(const char *path, struct tmk_sideband *sideband,
		     struct tmk_notes *notes, struct tmk_error *err);

#endif /* TMK_CAPTURE_MARKER_READER_H */
