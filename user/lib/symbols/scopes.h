/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of one compilation unit, and what was inlined into them, by address. */
#ifndef TMK_SYMBOLS_SCOPES_H
#define TMK_SYMBOLS_SCOPES_H

#include <elfutils/libdw.h>

#include "util/types.h"

struct tmk_scope {
	Dwarf_Die die;
	u32 caller; /* the number of the scope it was inlined into, or 0 */
	const char *name; /* NULL until the caller stores one here */
};

struct tmk_scopes;

struct tmk_scopes *tmk_scopes_create(Dwarf_Die *unit);
void tmk_scopes_destroy(struct tmk_scopes *scopes);

/* The innermost, or NULL. */
struct tmk_scope *tmk_scopes_find(const struct tmk_scopes *scopes, u64 address);
/* NULL if @scope was not inlined. */
struct tmk_scope *tmk_scope_caller(const struct tmk_scopes *scopes,
				   const struct tmk_scope *scope);

/* The linker puts code that it discards at 0, or at the last address. */
static inline bool tmk_range_is_kept(u64 start, u64 end)
{
	return start && start < end;
}

#endif
