/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_CAPTURE_MARKER_READER_H
#define TMK_CAPTURE_MARKER_READER_H

#include "model/sideband.h"
#include "util/error.h"
#include "util/notes.h"

/*
 * Adds a marker file to @sideband, up to its last whole record. Sets the
 * clock, unless perf's records have done so. @file must outlive @sideband.
 */
int tmk_markers_read(const struct tmk_file *file, struct tmk_sideband *sideband,
		     struct tmk_notes *notes, struct tmk_error *err);

#endif /* TMK_CAPTURE_MARKER_READER_H */
