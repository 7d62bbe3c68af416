/* SPDX-License-Identifier: GPL-2.0-only */
/* PLT stubs, which have no symbols of their own. */
#ifndef TMK_IMAGE_PLT_H
#define TMK_IMAGE_PLT_H

#include "image/elf_file.h"

/* Adds NAME@plt for each stub. @symbols has those of @elf, to name ifuncs. */
void tmk_plt_add_symbols(const struct tmk_elf *elf, GArray *symbols);

#endif
