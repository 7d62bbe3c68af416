/* SPDX-License-Identifier: GPL-2.0-only */
/* The symbols of one image, by address and by name. */
#ifndef TMK_MODEL_SYMTAB_H
#define TMK_MODEL_SYMTAB_H

#include "util/types.h"

struct tmk_symbol {
	u64 start;
	u64 end; /* 0 when added: up to the next symbol */
	const char *name;
	const char *module; /* of the kernel, or NULL */
	const char *shown; /* @name as it is printed, once that was needed */
	bool is_code;
	bool is_variable; /* and its size is known */
	bool is_global;
	bool is_ifunc;
	bool is_overloaded; /* only its parameters tell it from another */
};

/* Sorts @symbols, a GArray of the above, and gives each its end. */
void tmk_symtab_finish(GArray *symbols);

/* The function that holds @address; of aliases, the best known name. */
const struct tmk_symbol *tmk_symtab_at(const GArray *symbols, u64 address);

/* The same, and narrows @start and @end to where that answer holds. */
const struct tmk_symbol *tmk_symtab_around(const GArray *symbols, u64 address,
					   u64 *start, u64 *end);

/* Searches the whole table, but not the symbols of modules. */
const struct tmk_symbol *tmk_symtab_named(const GArray *symbols,
					  const char *name);

/* The variable that holds @address, or NULL. */
const struct tmk_symbol *tmk_symtab_variable(const GArray *symbols,
					     u64 address);

#endif /* TMK_MODEL_SYMTAB_H */
