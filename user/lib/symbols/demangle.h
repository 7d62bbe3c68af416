/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as people read them. */
#ifndef TMK_SYMBOLS_DEMANGLE_H
#define TMK_SYMBOLS_DEMANGLE_H

#include "model/symtab.h"
#include "util/names.h"

/* Sets is_overloaded in @symbols. */
void tmk_find_overloads(GArray *symbols);

/* Thread safe. Equal names have equal pointers. NULL for no @symbol. */
const char *tmk_symbol_name(struct tmk_names *names,
			    const struct tmk_symbol *symbol);

/* NULL if @name is not mangled. The caller frees it. */
char *tmk_demangle(const char *name, bool with_parameters);

#endif /* TMK_SYMBOLS_DEMANGLE_H */
