/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SYMBOLS_KALLSYMS_H
#define TMK_SYMBOLS_KALLSYMS_H

#include "model/symtab.h"
#include "util/file.h"

/*
 * Fills @symbols, unsorted, from a copy of /proc/kallsyms or System.map. Their
 * names lie in a text that is added to @texts.
 */
int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GPtrArray *texts, struct tmk_error *err);

#endif /* TMK_SYMBOLS_KALLSYMS_H */
