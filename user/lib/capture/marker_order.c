// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_order.h"

/* One stamp far ahead is the odd one out, and not all those after it. */
static bool jumps_ahead(const struct tmk_sched_event *event,
			const struct tmk_sched_event *end, u64 now)
{
	return event + 1 < end && event[1].end < event->end &&
	       event[1].end >= now;
}

/* If the clock itself went back, the times that it repeats have two meanings. */
static bool goes_back(const struct tmk_sched_event *event,
		      const struct tmk_sched_event *end, u64 now)
{
	return event + 1 < end && event->end <= event[1].end &&
	       event[1].end < now;
}

static void withdraw_before(struct tmk_sched_event *first,
			    struct tmk_sched_event *event)
{
	u64 time = event->end;

	while (event > first &&
	       (event[-1].end >= time || event[-1].kind == TMK_SCHED_MISTIMED))
		(--event)->kind = TMK_SCHED_MISTIMED;
}

void tmk_markers_check_order(GArray *events, int cpu, struct tmk_notes *notes)
{
	struct tmk_sched_event *first = (void *)events->data, *event;
	struct tmk_sched_event *end = first + events->len;
	u64 now = 0, withdrawn_from = TMK_TIME_MAX, bad_begins = 0,
	    bad_ends = 0;

	for (event = first; event < end; event++) {
		if (event->end < now || jumps_ahead(event, end, now)) {
			if (event->end < withdrawn_from &&
			    goes_back(event, end, now)) {
				withdraw_before(first, event);
				withdrawn_from = event->end;
			}
			event->kind = TMK_SCHED_MISTIMED;
			bad_ends++;
			continue;
		}
		if (event->begin < now || event->begin > event->end) {
			event->begin = event->kind == TMK_SCHED_LOST ?
					       now :
					       event->end;
			event->flags |= TMK_SCHED_NO_BEGIN;
			bad_begins++;
		}
		now = event->end;
		withdrawn_from = TMK_TIME_MAX;
	}
	if (bad_begins)
		tmk_note(
			notes,
			"on CPU %d the first stamp of %" PRIu64
			" markers is out of order and is not used; on a KVM host without VHE it carries the guest's counter offset",
			cpu, bad_begins);
	tmk_note_loss(
		notes, cpu,
		"markers whose stamps are out of order, as when the counter is reset or has a guest's offset",
		bad_ends);
}
