/* SPDX-License-Identifier: GPL-2.0-only */
/* Source lines and inlined functions, through libdw. For one thread at a time. */
#ifndef TMK_SYMBOLS_LINES_H
#define TMK_SYMBOLS_LINES_H

#include "symbols/dso.h"

struct tmk_lines_table;

/* Without debug information in @elf, it asks debuginfod if @dsos allows that. */
struct tmk_lines_table *tmk_lines_table_create(const struct tmk_elf *elf,
					       const char *path,
					       const struct tmk_dsos *dsos);
void tmk_lines_table_destroy(struct tmk_lines_table *table);

/* @address is one of the file's own. NULL if it has no line. */
const struct tmk_source_line *
tmk_lines_table_find(struct tmk_lines_table *table, u64 address);

#endif
