/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's call stack, followed through the blocks of PT or ETM. */
#ifndef TMK_ANALYSIS_STACK_H
#define TMK_ANALYSIS_STACK_H

#include "session/decode.h"

struct tmk_frame {
	struct tmk_location location;
	u64 last_ip; /* of its latest block */
	u8 branch; /* which that block took */
	u8 mode;
	bool interrupted;
	u64 serial; /* tells apart two calls of one function */
	void *data; /* the caller's; NULL in a new frame */
};

/* Only the calls that the trace has shown are on it. */
struct tmk_stack {
	u64 key; /* the CPU above the tid */
	GArray *frames;
	u64 hidden; /* calls beyond the greatest depth */
	GPtrArray *parked; /* frames that a coroutine or longjmp() left behind */
	u64 time; /* of its latest block */
	u32 lifetime;
};

static inline struct tmk_frame *tmk_stack_frame(const struct tmk_stack *stack,
						size_t index)
{
	return &g_array_index(stack->frames, struct tmk_frame, index);
}

static inline bool tmk_same_function(struct tmk_location a,
				     struct tmk_location b)
{
	return a.symbol == b.symbol && a.dso == b.dso;
}

/* Whether one task ran @block right after @last, given no gap() between. */
static inline bool tmk_block_follows(const struct tmk_row *last,
				     const struct tmk_row *block)
{
	return block->event->link != TMK_LINK_LATER &&
	       block->event->link != TMK_LINK_SWITCH &&
	       last->event->cpu == block->event->cpu &&
	       last->who.owner.tid == block->who.owner.tid;
}

/* The name of a frame: its function, or else its file. The caller frees it. */
char *tmk_frame_name(struct tmk_location location);

struct tmk_stacks;

/* By tid: when it came from another CPU. The threads of a decode share it. */
GHashTable *tmk_visits_create(const struct tmk_query *query);

struct tmk_stacks *tmk_stacks_create(GHashTable *visits);
void tmk_stacks_destroy(struct tmk_stacks *stacks);

/* The next block does not go on from the one before. */
void tmk_stacks_gap(struct tmk_stacks *stacks);

/*
 * The stack on which @block ran; it is never empty. Sets @follows to whether
 * the block before ran on the same one, with nothing between.
 */
struct tmk_stack *tmk_stacks_step(struct tmk_stacks *stacks,
				  const struct tmk_row *block, bool *follows);

/* Forgets what @rows do not go on from. *@stacks may be NULL, and is so after the last. */
static inline void tmk_stacks_follow(struct tmk_stacks **stacks,
				     const struct tmk_rows *rows)
{
	if (rows->after_gap && *stacks)
		tmk_stacks_gap(*stacks);
	if (rows->is_end)
		g_clear_pointer(stacks, tmk_stacks_destroy);
}

#endif /* TMK_ANALYSIS_STACK_H */
