/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * To follow user code, a decoder must know whose code to read before its events
 * have been attributed. So a copy of the attributor runs ahead, over the events
 * that wait in the batch. Its answers are never printed.
 */
#ifndef TMK_ATTRIB_LOOKAHEAD_H
#define TMK_ATTRIB_LOOKAHEAD_H

#include "attrib/attribute.h"

/* The code of more processes than this is not compared. */
#define TMK_LOOKAHEAD_PIDS 64

struct tmk_lookahead {
	struct tmk_attributor attributor;
	struct tmk_row *rows; /* room for one for each event of the batch */
	size_t seen; /* how many of those it has attributed */
	u32 sure_pid; /* its last answer, if that was exact */
	size_t checked; /* no switch lies between that answer and this event */
};

/* Starts again where @attributor is, with an empty batch. */
void tmk_lookahead_reset(struct tmk_lookahead *ahead,
			 const struct tmk_attributor *attributor,
			 struct tmk_row *rows);

/*
 * Lists the processes that may run @next, as far as the @count events before it
 * tell, and returns how many. The first is the likeliest. If they are too many,
 * or one of them is not known, it lists only TMK_NO_ID.
 */
size_t tmk_lookahead_pids(struct tmk_lookahead *ahead,
			  const struct tmk_event *events, size_t count,
			  const struct tmk_event *next,
			  u32 pids[TMK_LOOKAHEAD_PIDS]);

/* Whether a later stamp could still decide some of the events. */
bool tmk_lookahead_awaits_stamp(struct tmk_lookahead *ahead,
				const struct tmk_event *events, size_t count);

#endif
