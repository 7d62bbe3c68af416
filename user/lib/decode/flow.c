// SPDX-License-Identifier: GPL-2.0-only
#include "decode/flow.h"

#include "arch/a64.h"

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

static void flush(struct tmk_flow *flow)
{
	int ret = tmk_owner_cursor_flush(flow->cursor);

	flow->status = flow->status ?: ret;
	flow->open = false;
	flow->unbroken = 0;
	flow->uncounted = 0;
	flow->counted = 0;
}

int tmk_flow_finish(struct tmk_flow *flow)
{
	flush(flow);
	return flow->status;
}

void tmk_flow_mute(struct tmk_flow *flow, bool muted)
{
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

void tmk_flow_time(struct tmk_flow *flow, const struct tmk_stamps *stamps,
		   size_t offset)
{
	const struct tmk_clock *clock = flow->chunk->clock;
	struct tmk_event *next = &flow->next;
	u64 moment;

	flow->may_join = false;
	next->has &= ~TIME_FLAGS;
	next->has |= stamps->has_before ? TMK_HAS_COUNTER : 0;
	next->counter = stamps->before;
	next->time = 0;
	next->latest = TMK_TIME_MAX;
	if (clock && stamps->has_before) {
		next->has |= clock->is_perf ? TMK_HAS_TIME : 0;
		next->time = tmk_clock_time(clock, stamps->before);
		flow->anchored = true;
	}
	next->earliest = tmk_minus(next->time, stamps->slack_ns);
	flow->stamp_earliest = 0;
	if (clock && stamps->has_after) {
		u64 after =
			MAX(tmk_clock_time(clock, stamps->after), next->time);

		next->latest = tmk_plus(after, stamps->slack_ns);
		flow->stamp_earliest = tmk_minus(after, stamps->slack_ns);
	}
	tmk_span_bound(&flow->span, offset, next);
	if (next->earliest || next->latest != TMK_TIME_MAX)
		next->has |= TMK_HAS_BOUNDS;

	moment = tmk_event_moment(next);
	if (next->time < flow->code.from || moment > flow->code.until)
		forget_code(flow);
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
	flow->may_join = false;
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
	flow->next.ip = ip;
	flow->next.mode = mode_at(flow, ip);
	if (flow->next.mode == TMK_MODE_KERNEL ||
	    flow->next.mode == TMK_MODE_FIRMWARE)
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
	u8 mode = next->mode;

	aim(flow, ip);
	/* No switch comes before the next stamp, so look for the task at that stamp. */
	if (next->has & TMK_IS_NEAR_LATEST && next->mode == TMK_MODE_USER)
		next->earliest =
			CLAMP(flow->stamp_earliest, earliest, next->latest);
	flow->code = *tmk_owner_cursor_code(flow->cursor, next);
	flow->open &= next->mode == mode && flow->chunk->joins;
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

static struct tmk_event *add_event(struct tmk_flow *flow, u32 flags)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	struct tmk_event *event;

	if (may_flush(flow))
		flush(flow);
	event = &cursor->events[cursor->count++];
	*event = flow->next;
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

/*
 * Whether @event may take in other functions. It may not where CONTEXTIDR could
 * already name the next task, because each function's address then helps to tell who
 * ran it.
 */
static bool may_grow_past_function(const struct tmk_flow *flow,
				   const struct tmk_event *event)
{
	if (!flow->chunk->joins)
		return false;
	if (event->mode != TMK_MODE_KERNEL)
		return event->mode == TMK_MODE_USER;
	return flow->chunk->switch_ip && (!(event->has & TMK_HAS_CONTEXT) ||
					  event->has & TMK_IS_CONTEXT_CURRENT);
}

void tmk_flow_add(struct tmk_flow *flow, u64 ip, u64 last_ip, u64 count)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	u64 switch_ip = flow->chunk->switch_ip;
	struct tmk_event *event;

	/* After tmk_flow_join(), @code may still be that of an earlier function. */
	flow->open &= tmk_flow_code(flow, ip)->start == flow->function ||
		      flow->may_join;
	if (!flow->open)
		aim(flow, ip);
	event = flow->open ? &cursor->events[cursor->count - 1] :
			     add_event(flow, TMK_HAS_IP | TMK_HAS_INSTRUCTIONS);
	if (flow->open)
		event->flow.joined += flow->code.start != flow->function;
	else
		flow->may_join = may_grow_past_function(flow, event);
	flow->function = flow->code.start;
	event->flow.instructions += count;
	event->flow.last_ip = last_ip;
	event->flow.branch = TMK_BRANCH_NONE;
	event->flow.is_straight =
		flow->chunk->by_block ||
		(flow->chunk->by_inlined && flow->code.has_lines);
	flow->open = !event->flow.is_straight;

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
	aim(flow, ip);
	add_event(flow, TMK_HAS_INSTRUCTIONS)->flow.instructions = count;
	tmk_flow_break(flow);
}

void tmk_flow_address(struct tmk_flow *flow, u64 ip)
{
	aim(flow, ip);
	flow->open = false;
	flow->follows_kernel = false;
	add_event(flow, TMK_HAS_IP);
	/* The trace shows each entry to the kernel, so missing user code hides no switch. */
	if (flow->next.mode == TMK_MODE_KERNEL) {
		bool anchored = flow->anchored;

		lose_count(flow);
		forget_code(flow);
		flow->anchored = anchored;
	}
}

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
	struct tmk_event *last;
	u64 total = 0;

	if (flow->muted)
		return;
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
}

void tmk_flow_other_cycles(struct tmk_flow *flow, u32 kind, u64 cycles)
{
	struct tmk_owner_cursor *cursor = flow->cursor;
	struct tmk_event *event;

	if (!cycles || flow->muted)
		return;
	flow->open = false;
	if (cursor->count && cursor->events[cursor->count - 1].has & kind) {
		cursor->events[cursor->count - 1].flow.cycles += cycles;
		return;
	}
	if (cursor->count == TMK_FLUSH_MAX)
		flush(flow);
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
