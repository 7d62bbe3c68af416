/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_IMAGE_KALLSYMS_H
#define TMK_IMAGE_KALLSYMS_H

#include "base/file.h"
#include "base/symtab.h"

/*
 * Fills @symbols, unsorted, from a copy of /proc/kallsyms or System.map. Their
 * names go to @names. Variables may be left out, unless the decoder asks for
 * them by name or they end a function.
 */
int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GStringChunk *names, struct tmk_error *err);

#endif /* TMK_IMAGE_KALLSYMS_H */
