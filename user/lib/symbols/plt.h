/* SPDX-License-Identifier: GPL-2.0-only */
/* PLT stubs, which have no symbols of their own. */
#ifndef TMK_SYMBOLS_PLT_H
#define TMK_SYMBOLS_PLT_H

#include "symbols/elf_file.h"

/* Adds NAME@plt for each stub. @symbols has those of @elf, to name ifuncs. */
void tmk_plt_add_symbols(const struct tmk_elf *elf, GArray *symbols);

#endif /* TMK_SYMBOLS_PLT_H */
