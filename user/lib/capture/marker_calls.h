/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that a flight recorder's triggers timed. */
#ifndef TMK_CAPTURE_MARKER_CALLS_H
#define TMK_CAPTURE_MARKER_CALLS_H

#include "model/sideband.h"
#include "util/notes.h"

/* Takes the body of a TMK_BLOCK_CALLS. The clock must be known. */
void tmk_marker_add_calls(struct tmk_sideband *sideband, struct tmk_cursor body,
			  struct tmk_notes *notes);

#endif
