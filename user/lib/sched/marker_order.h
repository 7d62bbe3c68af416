/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stamps of one CPU's markers can only grow. Where they do not, one was
 * taken on another clock: on a KVM host without VHE, the counter carries a
 * guest's offset for as long as its vCPU is loaded.
 */
#ifndef TMK_SCHED_MARKER_ORDER_H
#define TMK_SCHED_MARKER_ORDER_H

#include "model/sideband.h"
#include "util/notes.h"

struct tmk_marker_order {
	u64 now; /* the latest stamp that was believed */

	u64 ahead; /* the last stamp, if it was later than the one after it */
	/* The clock went back from here, so any earlier stamp may have two meanings. */
	u64 repeated_until;
	u64 bad_begins;
	u64 bad_ends;
};

/*
 * Withdraws the stamps among @events that contradict their neighbours.
 * @following is the end stamp of the event after them, or 0 if there is none.
 */
void tmk_marker_order_check(struct tmk_marker_order *order, GArray *events,
			    u64 following);

void tmk_marker_order_explain(const struct tmk_marker_order *order, int cpu,
			      struct tmk_notes *notes);

#endif /* TMK_SCHED_MARKER_ORDER_H */
