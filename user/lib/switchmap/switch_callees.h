/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the functions that arm64's __switch_to() calls have no other caller. */
#ifndef TMK_SWITCHMAP_SWITCH_CALLEES_H
#define TMK_SWITCHMAP_SWITCH_CALLEES_H

#include "model/kernel.h"

/*
 * The keys of @callees are symbols of @kernel. Searches its whole text, and
 * removes each one that is called by any function but @root and those that stay.
 * Adds to @common those that are called from very many places.
 */
void tmk_keep_private_callees(const struct tmk_kernel *kernel,
			      const struct tmk_symbol *root,
			      GHashTable *callees, GHashTable *common);

#endif
