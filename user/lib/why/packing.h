/* SPDX-License-Identifier: GPL-2.0-only */
/* A journal's entries in a quarter of their size, for its scratch file. */
#ifndef TMK_WHY_PACKING_H
#define TMK_WHY_PACKING_H

#include "why/journal.h"

/* The most bytes that one entry takes. */
#define TMK_PACKED_ENTRY_SIZE 56

/* The entries must end in order of time. Returns the size of what it put in @to. */
size_t tmk_pack_entries(const struct tmk_journal_entry *entries, size_t count,
			u8 *to);
/* It checks nothing, so @from must be what tmk_pack_entries() wrote. */
void tmk_unpack_entries(const u8 *from, size_t count,
			struct tmk_journal_entry *entries);

#endif
