/* SPDX-License-Identifier: GPL-2.0-only */
/* The marker blocks that need the clock: new kernel code, its symbols, and timed calls. */
#ifndef TMK_CAPTURE_MARKER_TIMED_H
#define TMK_CAPTURE_MARKER_TIMED_H

#include "model/sideband.h"
#include "util/notes.h"

/* @type is TMK_BLOCK_TEXT, TMK_BLOCK_SYMBOLS or TMK_BLOCK_CALLS. */
void tmk_marker_add_timed(struct tmk_sideband *sideband, u16 type,
			  struct tmk_cursor body, struct tmk_notes *notes);

#endif
