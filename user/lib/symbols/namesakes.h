/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions of one name, such as static ones of different source files. */
#ifndef TMK_SYMBOLS_NAMESAKES_H
#define TMK_SYMBOLS_NAMESAKES_H

#include "model/symtab.h"
#include "util/names.h"

/*
 * Rows are grouped by the address of a name, so each function after the first of
 * a name gets its own copy. Returns the copies, to be freed with @symbols.
 */
char *tmk_separate_namesakes(GArray *symbols, struct tmk_names *names);

#endif /* TMK_SYMBOLS_NAMESAKES_H */
