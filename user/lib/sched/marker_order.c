// SPDX-License-Identifier: GPL-2.0-only
#include "sched/marker_order.h"

static void check(struct tmk_marker_order *order, struct tmk_sched_event *event,
		  u64 next)
{
	u64 now = order->now;
	/* If two stamps are in the wrong order, either may be the false one. */
	bool is_ahead = next && next < event->end && next >= now;
	/* The second stamp is believed only if the third also lies before the first. */
	bool is_behind = order->ahead && (!next || next >= order->ahead);

	order->ahead = is_ahead ? event->end : 0;
	/* Two stamps in a row that are too early show that the clock went back. */
	if (next && event->end <= next && next < now)
		order->repeated_until = now;
	if (event->end < now || is_ahead || is_behind) {
		event->kind = TMK_SCHED_MISTIMED;
		order->bad_ends++;
		return;
	}

	if (event->begin < now || event->begin > event->end) {
		event->begin = event->kind == TMK_SCHED_LOST ? now : event->end;
		event->flags |= TMK_SCHED_NO_BEGIN;
		order->bad_begins++;
	}
	order->now = event->end;
}

void tmk_marker_order_check(struct tmk_marker_order *order, GArray *events,
			    u64 following)
{
	struct tmk_sched_event *all = (void *)events->data;

	for (size_t i = 0; i < events->len; i++)
		check(order, &all[i],
		      i + 1 < events->len ? all[i + 1].end : following);
}

void tmk_marker_order_explain(const struct tmk_marker_order *order, int cpu,
			      struct tmk_notes *notes)
{
	if (order->bad_begins)
		tmk_note(
			notes,
			"on CPU %d the first stamp of %" PRIu64
			" markers is out of order and is not used; on a KVM host without VHE it carries the guest's counter offset",
			cpu, order->bad_begins);
	tmk_note_loss(
		notes, cpu,
		"markers whose stamps are out of order, as when the counter is reset or has a guest's offset",
		order->bad_ends);
}
