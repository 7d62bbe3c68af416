/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest calls that one trigger timed, in bounded memory. All times are stamps. */
#ifndef TMK_FLIGHT_RECENT_CALLS_H
#define TMK_FLIGHT_RECENT_CALLS_H

#include "capture/layout.h"
#include "flight/target.h"

struct tmk_recent_calls {
	GArray *calls; /* struct tmk_call_record, about in the order of their ends */
	GArray *losses;
};

void tmk_recent_calls_init(struct tmk_recent_calls *recent);
void tmk_recent_calls_deinit(struct tmk_recent_calls *recent);

void tmk_recent_calls_add(struct tmk_recent_calls *recent,
			  struct tmk_call_record call);
/* So many were lost shortly before @stamp. */
void tmk_recent_calls_lose(struct tmk_recent_calls *recent, u64 stamp,
			   u64 count);
void tmk_recent_calls_forget(struct tmk_recent_calls *recent, u64 before);

/* The body of a TMK_BLOCK_CALLS, with the calls that ran between two stamps. */
GByteArray *tmk_recent_calls_block(const struct tmk_recent_calls *recent,
				   const struct tmk_target *target, u64 from,
				   u64 until);

#endif /* TMK_FLIGHT_RECENT_CALLS_H */
