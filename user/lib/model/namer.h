/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets an output look up more addresses than the one that a row begins at. */
#ifndef TMK_MODEL_NAMER_H
#define TMK_MODEL_NAMER_H

#include "model/row.h"

/* Each thread of a decode has its own. */
struct tmk_namer {
	/* @ip as the owner of @row had it mapped. */
	struct tmk_place (*place)(struct tmk_namer *namer,
				  const struct tmk_row *row, u64 ip,
				  enum tmk_mode mode, bool with_source);

	/* The address that is @count instructions after @ip, in the block @row. */
	u64 (*skip)(struct tmk_namer *namer, const struct tmk_row *row, u64 ip,
		    u64 count);

	/* The addresses of the frames in @copy, valid until the next call. */
	const GArray *(*unwind)(struct tmk_namer *namer,
				const struct tmk_row *row,
				const struct tmk_stack_copy *copy,
				bool *is_whole);
};

#endif
