/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What PT and ETM have in common: from one CPU's blocks of instructions and
 * counts of cycles to events, linked across each pass through the switch.
 * Calls come in the order of execution.
 */
#ifndef TMK_DECODE_FLOW_H
#define TMK_DECODE_FLOW_H

#include "decode/source.h"

/*
 * A chunk's rows begin and end this many bytes inside what it decodes. That is
 * some thousand instructions, whose stamps help to place the rows at its edges.
 */
#define TMK_FLOW_LEAD 1024

struct tmk_flow {
	/* The source sets these as it goes. */
	bool counts_cycles;
	bool in_guest;
	bool in_firmware;

	const struct tmk_chunk *chunk;
	struct tmk_owner_cursor *cursor;
	int status; /* of the first flush that failed; stop decoding then */
	struct tmk_span_cursor span;
	struct tmk_event next; /* how the next event begins */
	struct tmk_code code; /* the last that was looked up */
	bool muted; /* see tmk_flow_mute() */
	bool open; /* the last event may grow, within @code */
	u64 function; /* where the code of its last block begins */
	bool anchored; /* a stamp has come since switches were last countable */
	bool placed; /* and an event has come since that stamp */
	bool follows_kernel; /* a switch would be seen */
	u64 stamp_earliest; /* the next stamp is no earlier; 0 if unknown */
	size_t unbroken; /* the first event after the last break */
	size_t uncounted; /* the first event that ran after the last count */
	u64 counted; /* how many of its instructions ran before that count */
	u32 coming_context; /* takes over at the switch, or TMK_NO_ID */

	struct tmk_sums *sums; /* what runs now is added to these, or NULL */
	/* They may take in events with a time from the one, and bounds up to the other. */
	u64 sums_from;
	u64 sums_until;
	bool is_counted; /* no row before them waits for a count of cycles */
};

void tmk_flow_init(struct tmk_flow *flow, const struct tmk_chunk *chunk,
		   struct tmk_owner_cursor *cursor, int cpu);

/* Flushes the cursor, and returns flow->status. */
int tmk_flow_finish(struct tmk_flow *flow);

/*
 * Says whether what runs from here on gets its rows and cycles from another chunk.
 * A flow is muted only at its start and at its end.
 */
void tmk_flow_mute(struct tmk_flow *flow, bool muted);

/* The stamps on either side of a part of the trace. */
struct tmk_stamps {
	bool has_before;
	bool has_after;
	u64 before;
	u64 after;
	u64 slack_ns; /* how far either may be from its place in the trace */
};

/*
 * What follows lies between @stamps, and at @offset in the chunk. Call at each
 * stamp, and where each span begins; @offset only grows.
 */
void tmk_flow_time(struct tmk_flow *flow, const struct tmk_stamps *stamps,
		   size_t offset);

/*
 * Says that the stamp before was taken at this very point. Where a muted flow begins,
 * that stands in for the events before the stamp. A switch after it must show in the
 * flow, or as a break.
 */
void tmk_flow_anchor(struct tmk_flow *flow, const struct tmk_stamps *stamps);

/* After a gap: whether one task runs on from here to the next stamp. */
static inline void tmk_flow_runs_to_stamp(struct tmk_flow *flow, bool does)
{
	flow->next.has &= ~TMK_IS_NEAR_LATEST;
	flow->next.has |= does ? TMK_IS_NEAR_LATEST : 0;
}

/* Call before @in_guest, @in_firmware or the level changes. */
void tmk_flow_end_sums(struct tmk_flow *flow);

/* A context packet, where the trace has it; TMK_NO_ID if there is none. */
void tmk_flow_context(struct tmk_flow *flow, u32 context);

/* Anything may have run unseen: tracing was off, or trace was lost. */
void tmk_flow_break(struct tmk_flow *flow);

/* After a break: tracing was off only because the kernel is not traced. */
static inline void tmk_flow_skip_kernel(struct tmk_flow *flow)
{
	flow->next.flow.skips_kernel = true;
}

const struct tmk_code *tmk_flow_find_code(struct tmk_flow *flow, u64 ip);

/* The code at @ip for the task that runs now. Valid until the next call. */
static inline const struct tmk_code *tmk_flow_code(struct tmk_flow *flow,
						   u64 ip)
{
	if (ip - flow->code.start < flow->code.end - flow->code.start)
		return &flow->code;
	return tmk_flow_find_code(flow, ip);
}

/*
 * @count instructions ran, from @ip to @last_ip. They lie in one struct
 * tmk_code, and none but the last is at chunk->switch_ip.
 */
void tmk_flow_add(struct tmk_flow *flow, u64 ip, u64 last_ip, u64 count);

/* As tmk_flow_add(), for any @count consecutive instructions of four bytes each. */
void tmk_flow_add_a64(struct tmk_flow *flow, u64 ip, u64 count);

/* Between two breaks: @count instructions ran somewhere, in the mode of @ip. */
void tmk_flow_count(struct tmk_flow *flow, u64 ip, u64 count);

/* How the block that just ran ended. */
static inline void tmk_flow_branch(struct tmk_flow *flow, enum tmk_branch kind)
{
	struct tmk_flow_part *part =
		&flow->cursor->events[flow->cursor->count - 1].flow;

	part->branch = kind;
	if (kind <= TMK_BRANCH_JUMP)
		return;
	part->calls += (kind == TMK_BRANCH_CALL) - (kind == TMK_BRANCH_RETURN);
	flow->open &= !flow->chunk->by_call && kind < TMK_BRANCH_SYSCALL;
}

/* What runs next is the handler of an interrupt or exception. */
static inline void tmk_flow_interrupt(struct tmk_flow *flow)
{
	flow->next.flow.is_handler = true;
	flow->open = false;
}

/* The trace names @ip, but its code is missing: what ran next is unseen. */
void tmk_flow_address(struct tmk_flow *flow, u64 ip);

/*
 * @cycles went by since the last count, up to the end of the last block. The
 * events since then share them in proportion to their instructions.
 */
void tmk_flow_cycles(struct tmk_flow *flow, u64 cycles);

/* Cycles of no event. @kind is TMK_IS_UNTRACED or TMK_IS_UNPLACED. */
void tmk_flow_other_cycles(struct tmk_flow *flow, u32 kind, u64 cycles);

/* The rest is for the files of flow itself. */

/* Appends a copy of flow->next that has @flags too. It may flush first. */
struct tmk_event *tmk_flow_add_event(struct tmk_flow *flow, u32 flags);
void tmk_flow_flush(struct tmk_flow *flow);

#endif /* TMK_DECODE_FLOW_H */
