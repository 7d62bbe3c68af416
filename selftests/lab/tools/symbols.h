/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's kernel functions. */
#ifndef LAB_SYMBOLS_H
#define LAB_SYMBOLS_H

#include "tools/util.h"

struct symbol {
	uint64_t address;
	const char *name; /* without a compiler's suffix such as .isra.0 */
};

/* An array of struct symbol, by address. */
GArray *symbols_load(const char *kallsyms);
/* The function around @pc, or "" below the first. */
const char *symbols_name(const GArray *symbols, uint64_t pc);
/* NULL if there is none, where symbols_address() ends the program. */
const struct symbol *symbols_find(const GArray *symbols, const char *name);
uint64_t symbols_address(const GArray *symbols, const char *name);

#endif /* LAB_SYMBOLS_H */
