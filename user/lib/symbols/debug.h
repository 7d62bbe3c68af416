/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds separate debug files. */
#ifndef TMK_SYMBOLS_DEBUG_H
#define TMK_SYMBOLS_DEBUG_H

#include "symbols/dso.h"

/* The debug file of a loaded @dso, or NULL. Its build id or checksum must match. */
struct tmk_elf *tmk_debug_file_open(const struct tmk_dsos *dsos,
				    const struct tmk_dso *dso);

/* A debug file or a program from the servers in $DEBUGINFOD_URLS, or NULL. */
struct tmk_elf *tmk_debuginfod_open(const char *build_id, bool is_debug);

#endif /* TMK_SYMBOLS_DEBUG_H */
