/* SPDX-License-Identifier: GPL-2.0-only */
/* Separate debug files and source lines, through libdw. */
#ifndef TMK_SYMBOLS_DEBUG_H
#define TMK_SYMBOLS_DEBUG_H

#include "symbols/dso.h"

/* The debug file of a loaded @dso, or NULL. Its build id or checksum must match. */
struct tmk_elf *tmk_debug_file_open(const struct tmk_dsos *dsos,
				    const struct tmk_dso *dso);

struct tmk_source_lines;

void tmk_source_lines_destroy(struct tmk_source_lines *lines);

/* Thread safe. "FILE:LINE" for an address of the file's own, or NULL. */
const char *tmk_source_line(struct tmk_dsos *dsos, struct tmk_dso *dso,
			    u64 address);

#endif /* TMK_SYMBOLS_DEBUG_H */
