/* SPDX-License-Identifier: GPL-2.0-only */
/* The call stack of a sample. */
#ifndef TMK_ANALYSIS_CHAIN_H
#define TMK_ANALYSIS_CHAIN_H

#include "symbols/namer.h"

struct tmk_caller {
	struct tmk_place place;
	u64 mode;
};

/* So that all of a function's own code is one frame. */
static inline void tmk_keep_address_if_inlined(struct tmk_place *place)
{
	if (!place->source || place->source->count == 1)
		*place = (struct tmk_place){ .location = place->location };
}

/*
 * Replaces the contents of @callers with struct tmk_caller, the innermost first.
 * A stack that is known to end early ends in a frame named [truncated].
 */
void tmk_list_callers(struct tmk_namer *namer, const struct tmk_row *row,
		      GArray *callers);

#endif
