// SPDX-License-Identifier: GPL-2.0-only
#include "decode/flow.h"

#include "arch/a64.h"
#include "decode/flow_sums.h"

#define TIME_FLAGS                                                           \
	(TMK_IS_MISTIMED | TMK_HAS_COUNTER | TMK_HAS_TIME | TMK_HAS_BOUNDS | \
	 TMK_IS_NEAR_LATEST)

void tmk_flow_init(struct tmk_flow *flow, const struct tmk_chunk *chunk,
		   struct tmk_owner_cursor *cursor, int cpu)
{
	*flow = (struct tmk_flow){
		.chunk = chunk,
		.cursor = cursor,
		.span = tmk_span_cursor(chunk),
		.next.source = chunk->stream->unit->source,
		.next.cpu = cpu,
		.next.latest = TMK_TIME_MAX,
		.unbroken = cursor->count,
		.uncounted = cursor->count,
		.coming_context = TMK_NO_ID,
	};
}

void tmk_flow_flush(struct tmk_flow *flow)
{
	int ret = tmk_owner_cursor_flush(flow->cursor);

	flow->status = flow->status ?: ret;
	flow->open = false;
	flow->unbroken = 0;
	flow->uncounted = 0;
	flow->counted = 0;
}

void tmk_flow_end_sums(struct tmk_flow *flow)
{
	if (flow->sums)
		tmk_flow_drain_sums(flow);
	flow->sums = NULL;
}

int tmk_flow_finish(struct tmk_flow *flow)
{
	tmk_flow_end_sums(flow);
	tmk_flow_flush(flow);
	return flow->status;
}

void tmk_flow_mute(struct tmk_flow *flow, bool muted)
{
	tmk_flow_end_sums(flow);
	flow->muted = muted;
	flow->next.has &= ~TMK_IS_MUTED;
	flow->next.has |= muted ? TMK_IS_MUTED : 0;
	flow->open = false;
	flow->uncounted = flow->cursor->count;
	flow->counted = 0;
}

static void forget_code(struct tmk_flow *flow)
{
	flow->code.end = flow->code.start;
	flow->open = false;
}

static void set_bounds(struct tmk_event *event, const struct tmk_clock *clock,
		       const struct tmk_stamps *stamps, u64 *stamp_earliest)
{
	event->has &= ~TIME_FLAGS;
	event->has |= stamps->has_before ? TMK_HAS_COUNTER : 0;
	event->counter = stamps->before;
	event->time = 0;
	event->latest = TMK_TIME_MAX;
	if (clock && stamps->has_before) {
		event->has |= clock->is_perf ? TMK_HAS_TIME : 0;
		event->time = tmk_clock_time(clock, stamps->before);
	}
	event->earliest = tmk_minus(event->time, stamps->slack_ns);
	*stamp_earliest = 0;
	if (clock && stamps->has_after) {
		u64 after =
			MAX(tmk_clock_time(clock, stamps->after), event->time);

		event->latest = tmk_plus(after, stamps->slack_ns);
		*stamp_earliest = tmk_minus(after, stamps->slack_ns);
	}
}

void tmk_flow_time(struct tmk_flow *flow, const struct tmk_stamps *stamps,
		   size_t offset)
{
	const struct tmk_clock *clock = flow->chunk->clock;
	struct tmk_event *next = &flow->next, timed;
	u64 stamp_earliest;

	timed.has = next->has;
	set_bounds(&timed, clock, stamps, &stamp_earliest);
	tmk_span_bound(&flow->span, offset, &timed);
	if (timed.earliest || timed.latest != TMK_TIME_MAX)
		timed.has |= TMK_HAS_BOUNDS;
	if (flow->sums && !tmk_flow_sums_reach(flow, &timed)) {
		tmk_flow_end_sums(flow);
		tmk_flow_code(flow, flow->function);
	}
	next->has = timed.has;
	next->counter = timed.counter;
	next->time = timed.time;
	next->earliest = timed.earliest;
	next->latest = timed.latest;
	flow->stamp_earliest = stamp_earliest;
	flow->anchored |= clock && stamps->has_before;
	if (next->time >= flow->code.from &&
	    tmk_event_moment(next) <= flow->code.until)
		return;
	/* With sums, this is code that has not run: theirs holds. */
	flow->code.end = flow->code.start;
	flow->open &= !!flow->sums;
}

void tmk_flow_anchor(struct tmk_flow *flow, const struct tmk_stamps *stamps)
{
	struct tmk_event *moment;

	if (!flow->muted || flow->next.link != TMK_LINK_NONE ||
	    !flow->chunk->clock || !stamps->has_before)
		return;
	moment = &flow->cursor->events[flow->cursor->count++];
	*moment = flow->next;
	moment->has = TMK_HAS_BOUNDS | TMK_IS_MUTED;
	moment->latest =
		MAX(moment->earliest, tmk_plus(moment->time, stamps->slack_ns));
	flow->next.link = TMK_LINK_SAME;
}

static void set_link(struct tmk_flow *flow, enum tmk_link link)
{
	/* The chunk's first event has nothing to link to. */
	if (flow->next.link != TMK_LINK_NONE)
		flow->next.link = flow->next.link == TMK_LINK_SAME ?
					  link :
					  TMK_LINK_LATER;
}

static void adopt_context(struct tmk_flow *flow, u32 context)
{
	flow->coming_context = TMK_NO_ID;
	flow->next.context = context;
	flow->next.has &= ~TMK_HAS_CONTEXT;
	flow->next.has |= context != TMK_NO_ID ? TMK_HAS_CONTEXT : 0;
	forget_code(flow);
}

static void lose_count(struct tmk_flow *flow)
{
	tmk_flow_end_sums(flow);
	set_link(flow, TMK_LINK_LATER);
	flow->next.has &= ~TMK_IS_CONTEXT_CURRENT;
	flow->anchored = false;
	flow->unbroken = flow->cursor->count;
	if (flow->coming_context != TMK_NO_ID)
		adopt_context(flow, flow->coming_context);
}

void tmk_flow_context(struct tmk_flow *flow, u32 context)
{
	const struct tmk_event *next = &flow->next;
	u32 old = next->has & TMK_HAS_CONTEXT ? next->context : TMK_NO_ID;

	if (context == old || flow->chunk->ignores_context)
		return;
	tmk_flow_end_sums(flow);
	/* The kernel writes it ahead of the switch, which flow will show. */
	if (old != TMK_NO_ID && context != TMK_NO_ID &&
	    next->link == TMK_LINK_SAME && flow->follows_kernel) {
		flow->coming_context = context;
		flow->next.has |= TMK_IS_CONTEXT_CURRENT;
		return;
	}
	flow->coming_context = TMK_NO_ID;
	if (old != TMK_NO_ID)
		lose_count(flow);
	adopt_context(flow, context);
}

void tmk_flow_break(struct tmk_flow *flow)
{
	lose_count(flow);
	forget_code(flow);
	flow->follows_kernel = false;
	flow->next.flow.skips_kernel = false;
}

static enum tmk_mode mode_at(const struct tmk_flow *flow, u64 ip)
{
	if (flow->in_guest)
		return TMK_MODE_GUEST;
	/* Linux runs in the upper half, and calls EFI in the lower. */
	if (flow->in_firmware || (flow->next.level && !(ip >> 63)))
		return TMK_MODE_FIRMWARE;
	return ip >> 63 ? TMK_MODE_KERNEL : TMK_MODE_USER;
}

static void aim(struct tmk_flow *flow, u64 ip)
{
	enum tmk_mode mode = mode_at(flow, ip);

	if (mode != flow->next.mode) {
		tmk_flow_end_sums(flow);
		flow->open = false;
	}
	flow->next.ip = ip;
	flow->next.mode = mode;
	if (mode == TMK_MODE_KERNEL || mode == TMK_MODE_FIRMWARE)
		return;
	/* Flow has missed the switch that the context announced. */
	if (flow->coming_context != TMK_NO_ID)
		lose_count(flow);
	flow->next.has |= TMK_IS_CONTEXT_CURRENT;
}

const struct tmk_code *tmk_flow_find_code(struct tmk_flow *flow, u64 ip)
{
	struct tmk_event *next = &flow->next;
	u64 earliest = next->earliest;

	aim(flow, ip);
	/* No switch comes before the next stamp, so look for the task at that stamp. */
	if (next->has & TMK_IS_NEAR_LATEST && next->mode == TMK_MODE_USER)
		next->earliest =
			CLAMP(flow->stamp_earliest, earliest, next->latest);
	flow->code = *tmk_owner_cursor_code(flow->cursor, next);
	next->earliest = earliest;
	return &flow->code;
}

/*
 * Events wait in the cursor until a stamp has placed them in time, and until a
 * cycle count has been shared among them.
 */
static bool may_flush(const struct tmk_flow *flow)
{
	struct tmk_owner_cursor *cursor = flow->cursor;

	if (cursor->count < cursor->due)
		return false;
	if (cursor->count == TMK_FLUSH_MAX)
		return true;
	if (flow->chunk->clock && !flow->placed)
		return false;
	/* pass_switch() may yet find that their context was ahead. */
	if (flow->next.has & TMK_HAS_CONTEXT &&
	    !(flow->next.has & TMK_IS_CONTEXT_CURRENT) &&
	    cursor->count < TMK_FLUSH_USUAL)
		return false;
	if (flow->counts_cycles &&
	    (flow->uncounted + 1 < cursor->count ||
	     flow->counted !=
		     cursor->events[cursor->count - 1].flow.instructions))
		return false;
	return tmk_owner_cursor_is_ready(cursor);
}

struct tmk_event *tmk_flow_add_event(struct tmk_flow *flow, u32 flags)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	struct tmk_event *event;

	if (may_flush(flow))
		tmk_flow_flush(flow);
	event = &cursor->events[cursor->count++];
	*event = flow->next;
	event->flow.rows = 1;
	event->flow.is_entry = event->ip == flow->code.start;
	event->has |= flags | (flow->counts_cycles ? TMK_HAS_CYCLES : 0);
	flow->placed = flow->anchored;
	flow->next.link = TMK_LINK_SAME;
	flow->next.flow.is_handler = false;
	flow->next.flow.skips_kernel = false;

	return event;
}

static void pass_switch(struct tmk_flow *flow)
{
	struct tmk_owner_cursor *cursor = flow->cursor;

	tmk_flow_end_sums(flow);
	if (flow->coming_context != TMK_NO_ID) {
		adopt_context(flow, flow->coming_context);
	} else if (!(flow->next.has & TMK_IS_CONTEXT_CURRENT)) {
		/* Flow was picked up when the context was already ahead. */
		for (size_t i = flow->unbroken; i < cursor->count; i++)
			cursor->events[i].has &= ~TMK_HAS_CONTEXT;
	}
	flow->next.has |= TMK_IS_CONTEXT_CURRENT;
	flow->unbroken = cursor->count;
	set_link(flow, TMK_LINK_SWITCH);
	forget_code(flow);
}

static void add_to_event(struct tmk_flow *flow, u64 ip, u64 last_ip, u64 count)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	const struct tmk_chunk *chunk = flow->chunk;
	bool is_new = !flow->open || flow->code.start != flow->function;
	struct tmk_flow_part *part;

	if (is_new) {
		aim(flow, ip);
		tmk_flow_add_event(flow, TMK_HAS_IP | TMK_HAS_INSTRUCTIONS);
	}
	part = &cursor->events[cursor->count - 1].flow;
	part->instructions += count;
	part->last_ip = last_ip;
	part->branch = TMK_BRANCH_NONE;
	part->is_straight = chunk->by_block ||
			    (chunk->by_inlined && flow->code.has_lines);
	flow->function = flow->code.start;
	flow->open = !part->is_straight;
	if (is_new && chunk->sums)
		tmk_flow_begin_sums(flow);
}

void tmk_flow_add(struct tmk_flow *flow, u64 ip, u64 last_ip, u64 count)
{
	const struct tmk_code *code = tmk_flow_code(flow, ip);
	u64 switch_ip = flow->chunk->switch_ip;

	if (!flow->sums || !tmk_flow_add_to_sums(flow, code, count)) {
		tmk_flow_end_sums(flow);
		add_to_event(flow, ip, last_ip, count);
	}
	flow->follows_kernel = switch_ip && flow->next.mode == TMK_MODE_KERNEL;
	if (flow->follows_kernel && last_ip == switch_ip)
		pass_switch(flow);
	else if (!switch_ip && flow->next.mode == TMK_MODE_KERNEL)
		lose_count(flow);
}

void tmk_flow_add_a64(struct tmk_flow *flow, u64 ip, u64 count)
{
	while (count) {
		const struct tmk_code *code = tmk_flow_code(flow, ip);
		u64 to_switch = (flow->chunk->switch_ip - ip) / A64_SIZE + 1;
		u64 to_end = (code->end - ip - 1) / A64_SIZE + 1;
		u64 part = MIN(count, MIN(to_switch, to_end));

		tmk_flow_add(flow, ip, ip + (part - 1) * A64_SIZE, part);
		ip += part * A64_SIZE;
		count -= part;
	}
}

void tmk_flow_count(struct tmk_flow *flow, u64 ip, u64 count)
{
	tmk_flow_end_sums(flow);
	aim(flow, ip);
	tmk_flow_add_event(flow, TMK_HAS_INSTRUCTIONS)->flow.instructions =
		count;
	tmk_flow_break(flow);
}

void tmk_flow_address(struct tmk_flow *flow, u64 ip)
{
	tmk_flow_end_sums(flow);
	aim(flow, ip);
	flow->open = false;
	flow->follows_kernel = false;
	tmk_flow_add_event(flow, TMK_HAS_IP);
	/* The trace shows each entry to the kernel, so missing user code hides no switch. */
	if (flow->next.mode == TMK_MODE_KERNEL) {
		bool anchored = flow->anchored;

		lose_count(flow);
		forget_code(flow);
		flow->anchored = anchored;
	}
}
