// SPDX-License-Identifier: GPL-2.0-only
/* Gives each count of cycles to the events that ran since the count before. */
#include "decode/flow_sums.h"

/* An address stands for code that is unseen, and weighs as one instruction. */
static u64 weight(const struct tmk_flow *flow, size_t index)
{
	const struct tmk_event *event = &flow->cursor->events[index];

	if (event->has & TMK_IS_ONLY_CYCLES)
		return 0;
	if (!(event->has & TMK_HAS_INSTRUCTIONS))
		return 1;
	return event->flow.instructions -
	       (index == flow->uncounted ? flow->counted : 0);
}

static bool spans_switch(const struct tmk_flow *flow)
{
	bool begun = false;

	for (size_t i = flow->uncounted; i < flow->cursor->count; i++) {
		if (begun && flow->cursor->events[i].link != TMK_LINK_SAME)
			return true;
		begun |= weight(flow, i) > 0;
	}
	return false;
}

static void share(struct tmk_flow *flow, u64 cycles, u64 total)
{
	bool doubtful = spans_switch(flow);
	u64 weighed = 0, given = 0;

	for (size_t i = flow->uncounted; i < flow->cursor->count; i++) {
		struct tmk_event *event = &flow->cursor->events[i];
		u64 part;

		/* Rounding the running sum loses no cycle. */
		weighed += weight(flow, i);
		part = (__uint128_t)cycles * weighed / total - given;
		given += part;
		event->has |= TMK_HAS_CYCLES;
		event->flow.cycles += part;
		event->flow.doubtful_cycles += doubtful ? part : 0;
	}
}

void tmk_flow_cycles(struct tmk_flow *flow, u64 cycles)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	struct tmk_sums *sums = flow->sums;
	struct tmk_event *last;
	u64 total = 0;

	if (flow->muted)
		return;
	if (sums && (sums->tail.piece_count || sums->tail.instructions) &&
	    cycles < tmk_flow_summable_cycles(flow)) {
		tmk_sums_settle(sums, &sums->tail, cycles, sums->by_function);
		return;
	}
	if (sums)
		tmk_flow_drain_sums(flow);
	for (size_t i = flow->uncounted; i < cursor->count; i++)
		total += weight(flow, i);
	if (flow->uncounted == cursor->count) {
		tmk_flow_other_cycles(flow, TMK_IS_UNPLACED, cycles);
		return;
	}
	last = &cursor->events[cursor->count - 1];
	if (total && flow->uncounted + 1 < cursor->count) {
		share(flow, cycles, total);
	} else {
		/* There is nothing to share with, or nothing has finished: a stall. */
		last->has |= TMK_HAS_CYCLES;
		last->flow.cycles += cycles;
	}
	flow->uncounted = cursor->count - 1;
	flow->counted = last->flow.instructions;
	flow->is_counted = true;
}

void tmk_flow_other_cycles(struct tmk_flow *flow, u32 kind, u64 cycles)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	struct tmk_event *event;

	if (!cycles || flow->muted)
		return;
	tmk_flow_end_sums(flow);
	flow->open = false;
	if (cursor->count && cursor->events[cursor->count - 1].has & kind) {
		cursor->events[cursor->count - 1].flow.cycles += cycles;
		return;
	}
	if (cursor->count == TMK_FLUSH_MAX)
		tmk_flow_flush(flow);
	event = &cursor->events[cursor->count++];
	*event = flow->next;
	event->has &= TMK_HAS_TIME;
	event->has |= kind | TMK_HAS_CYCLES;
	event->flow.cycles = cycles;
	/* It has no time bounds, so its link only carries the last event's owner on. */
	event->link = event->link == TMK_LINK_NONE ? TMK_LINK_NONE :
						     TMK_LINK_SAME;
	flow->uncounted = cursor->count;
	flow->counted = 0;
}
