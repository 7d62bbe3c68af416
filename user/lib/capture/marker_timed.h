/* SPDX-License-Identifier: GPL-2.0-only */
/* The marker blocks that need the clock: new kernel code and symbols, calls, and mappings. */
#ifndef TMK_CAPTURE_MARKER_TIMED_H
#define TMK_CAPTURE_MARKER_TIMED_H

#include "model/sideband.h"
#include "util/notes.h"

/* @type is TMK_BLOCK_TEXT, TMK_BLOCK_SYMBOLS or TMK_BLOCK_CALLS. */
void tmk_marker_add_timed(struct tmk_sideband *sideband, u16 type,
			  struct tmk_cursor body, struct tmk_notes *notes);

/* The set of pids whose mappings perf has told. */
GHashTable *tmk_marker_list_mapped(const struct tmk_sideband *sideband);

/* Adds a TMK_BLOCK_MAPPING, unless its process is in @mapped. */
void tmk_marker_add_mapping(struct tmk_sideband *sideband,
			    struct tmk_cursor body, GHashTable *mapped);

#endif
