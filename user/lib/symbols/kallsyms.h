/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SYMBOLS_KALLSYMS_H
#define TMK_SYMBOLS_KALLSYMS_H

#include "model/symtab.h"
#include "util/file.h"

/*
 * Fills @symbols, unsorted, from a copy of /proc/kallsyms or System.map. Their
 * names go to @names.
 */
int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GStringChunk *names, struct tmk_error *err);

#endif /* TMK_SYMBOLS_KALLSYMS_H */
