/* SPDX-License-Identifier: GPL-2.0-only */
/* The call stack of a sample. */
#ifndef TMK_ANALYSIS_CHAIN_H
#define TMK_ANALYSIS_CHAIN_H

#include "model/waits.h"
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

/* The same for the stack that @owner had at @time. */
void tmk_list_ips(struct tmk_namer *namer, struct tmk_owner owner, u64 time,
		  const struct tmk_ips *ips, GArray *callers);
/* The same for one address of its user code. */
void tmk_list_address(struct tmk_namer *namer, struct tmk_owner owner, u64 time,
		      u64 address, GArray *callers);

#endif
