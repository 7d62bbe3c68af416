/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up more addresses than the one that a row begins at. Each thread has its own. */
#ifndef TMK_SYMBOLS_NAMER_H
#define TMK_SYMBOLS_NAMER_H

#include "model/row.h"
#include "symbols/locator.h"

struct tmk_namer;

struct tmk_namer *tmk_namer_create(struct tmk_images *images,
				   struct tmk_locator *locator);
void tmk_namer_destroy(struct tmk_namer *namer);

/* @ip as the owner of @row had it mapped. */
struct tmk_place tmk_namer_place(struct tmk_namer *namer,
				 const struct tmk_row *row, u64 ip,
				 enum tmk_mode mode, bool with_source);

/* The address that is @count instructions after @ip, in the block @row. */
u64 tmk_namer_skip(struct tmk_namer *namer, const struct tmk_row *row, u64 ip,
		   u64 count);

/* The addresses of the frames in @copy, valid until the next call. */
const GArray *tmk_namer_unwind(struct tmk_namer *namer,
			       const struct tmk_row *row,
			       const struct tmk_stack_copy *copy,
			       bool *is_whole);

#endif
