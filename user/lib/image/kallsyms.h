/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_IMAGE_KALLSYMS_H
#define TMK_IMAGE_KALLSYMS_H

#include "base/error.h"
#include "base/symtab.h"

/*
 * Adds the symbols in a copy of /proc/kallsyms or System.map to @symbols,
 * unsorted. Their names point into @text, which this changes. @name is for
 * messages.
 */
int tmk_kallsyms_parse(char *text, size_t size, const char *name,
		       GArray *symbols, struct tmk_error *err);

#endif /* TMK_IMAGE_KALLSYMS_H */
