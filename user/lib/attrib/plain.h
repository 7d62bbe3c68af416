/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_ATTRIB_PLAIN_H
#define TMK_ATTRIB_PLAIN_H

#include "attrib/verdict.h"

/*
 * The fast path, for events that are far from any switch or that flow ties to
 * the one before. Gives owners to those at the start of @events, as
 * tmk_judge_run() would, and returns how many there were.
 */
size_t tmk_judge_plain(struct tmk_judge *judge, struct tmk_event *events,
		       size_t count);

/* Whether the bounds of @event, on the judge's CPU, lie well inside one turn. */
bool tmk_judge_is_timed(const struct tmk_judge *judge,
			const struct tmk_event *event);

#endif /* TMK_ATTRIB_PLAIN_H */
