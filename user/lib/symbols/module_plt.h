/* SPDX-License-Identifier: GPL-2.0-only */
/* The entries that arm64's module loader makes for far calls. kallsyms lacks them. */
#ifndef TMK_SYMBOLS_MODULE_PLT_H
#define TMK_SYMBOLS_MODULE_PLT_H

#include "model/kernel.h"

/* Adds a symbol TARGET@plt to @stubs for each that @kernel has the text of, in order. */
void tmk_module_plt_find(const struct tmk_kernel *kernel, GArray *stubs,
			 GStringChunk *names);

#endif /* TMK_SYMBOLS_MODULE_PLT_H */
