/* SPDX-License-Identifier: GPL-2.0-only */
/* The blocks of a marker file that tell of kernel code which came or changed. */
#ifndef TMK_CAPTURE_MARKER_TEXT_H
#define TMK_CAPTURE_MARKER_TEXT_H

#include "model/sideband.h"

/* The clock of @sideband must be set. */
void tmk_marker_add_text(struct tmk_sideband *sideband, struct tmk_cursor body);
void tmk_marker_add_symbols(struct tmk_sideband *sideband,
			    struct tmk_cursor body);

#endif
