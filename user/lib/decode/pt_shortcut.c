// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_shortcut.h"

#define MAX_BLOCKS 64

/* Runs @draft up to and including a branch that needs the trace, if it can. */
static const struct tmk_pt_block *add_blocks(struct tmk_pt_walker *walker,
					     struct tmk_shortcut *draft)
{
	struct tmk_flow *flow = &walker->flow;
	u64 switch_ip = flow->chunk->switch_ip;
	u16 guess = 0, function;

	for (int i = 0; i < MAX_BLOCKS; i++) {
		const struct tmk_code *code =
			tmk_flow_summable_code(flow, draft->next, &function);
		const struct tmk_pt_block *block =
			code ? tmk_pt_block(walker->cache, &guess, code,
					    draft->next, 64, switch_ip) :
			       NULL;

		if (!block || block->exit == TMK_PT_EXIT_INVALID ||
		    block->branch >= TMK_BRANCH_SYSCALL ||
		    block->ip + block->last == switch_ip ||
		    !tmk_shortcut_run(draft, flow->sums, function,
				      block->count) ||
		    (block->branch == TMK_BRANCH_CALL &&
		     !tmk_shortcut_call(draft, block->ip + block->size)))
			break;
		draft->next = block->target;
		if (block->exit >= TMK_PT_EXIT_CONDITIONAL)
			return block;
	}
	return NULL;
}

static bool add_branch(struct tmk_pt_walker *walker, struct tmk_shortcut *draft,
		       enum tmk_pt_branch branch)
{
	const struct tmk_pt_block *block = add_blocks(walker, draft);
	bool taken = branch == TMK_PT_TAKEN, is_tip = branch == TMK_PT_TIP;

	if (!block)
		return false;
	if (block->exit == TMK_PT_EXIT_CONDITIONAL) {
		draft->next = taken ? block->target : block->ip + block->size;
		return !is_tip;
	}
	if (block->exit == TMK_PT_EXIT_INDIRECT)
		return is_tip;
	if (draft->call_count)
		draft->next = draft->ip + draft->returns[--draft->call_count];
	else
		draft->is_open = true;
	return is_tip || taken;
}

static unsigned int bits_in(u32 pattern)
{
	return 31 - __builtin_clz(pattern) - TMK_PT_LAST_BITS;
}

/* Takes the first branch off @pattern, which becomes 0 after its last. */
static enum tmk_pt_branch take_branch(u32 *pattern)
{
	u32 all = *pattern, first = BIT(bits_in(all) + TMK_PT_LAST_BITS - 1);

	if (!bits_in(all)) {
		*pattern = 0;
		return all & TMK_PT_LAST;
	}
	*pattern = first | (all & (first - 1));
	return all & first ? TMK_PT_TAKEN : TMK_PT_NOT_TAKEN;
}

/* A shortcut that is open ends in a return whose call lies before it. */
static __attribute__((noinline)) const struct tmk_shortcut *
build(struct tmk_pt_walker *walker, u64 ip, u32 pattern)
{
	struct tmk_shortcut *shortcut =
		tmk_shortcut_add(&walker->flow.cursor->shortcuts, ip,
				 tmk_shortcut_tag(walker->flow.sums, pattern));
	struct tmk_shortcut draft = *shortcut;

	draft.next = ip;
	while (pattern && !draft.is_open &&
	       add_branch(walker, &draft, take_branch(&pattern))) {
		draft.rest = pattern;
		*shortcut = draft;
	}
	return shortcut;
}

/* Returns false, and changes nothing, for a return whose call was not seen. */
static inline bool change_stack(struct tmk_pt_walker *walker,
				const struct tmk_shortcut *shortcut, u64 *next)
{
	unsigned int top = walker->top;
	int change = shortcut->call_count - shortcut->is_open;

	if (shortcut->is_open > walker->depth)
		return false;
	if (shortcut->is_open)
		*next = walker->stack[(top - 1) % TMK_PT_STACK_SLOTS];
	for (size_t i = 0; i < TMK_SHORTCUT_CALLS; i++)
		walker->stack[(top + i) % TMK_PT_STACK_SLOTS] =
			shortcut->ip + shortcut->returns[i];
	walker->top = top + change;
	walker->depth =
		MIN(walker->depth, TMK_PT_STACK_SIZE - (u32)shortcut->deepest) +
		change;
	return true;
}

/* What changes with each look-up, apart so that it can stay in registers. */
struct pace {
	u64 ip;
	struct tmk_sums_tail tail;
	struct tmk_shortcuts table;
	u32 space_tag;
};

static __always_inline struct pace begin(const struct tmk_pt_walker *walker)
{
	const struct tmk_flow *flow = &walker->flow;

	return (struct pace){ walker->ip, flow->sums->tail,
			      flow->cursor->shortcuts,
			      tmk_shortcut_tag(flow->sums, 0) };
}

static __always_inline void end(struct tmk_pt_walker *walker,
				const struct pace *pace)
{
	walker->ip = pace->ip;
	walker->flow.sums->tail = pace->tail;
}

/* Returns what is left of @pattern. */
static __always_inline u32 follow(struct tmk_pt_walker *walker,
				  struct pace *pace, u32 pattern,
				  bool by_function)
{
	do {
		const struct tmk_shortcut *shortcut = tmk_shortcut_find(
			&pace->table, pace->ip, pace->space_tag | pattern);
		u64 next;

		if (G_UNLIKELY(!shortcut->tag)) {
			shortcut = build(walker, pace->ip, pattern);
			pace->table = walker->flow.cursor->shortcuts;
		}
		next = shortcut->next;
		if (G_UNLIKELY(!shortcut->piece_count) ||
		    (by_function && !tmk_shortcut_has_room(&pace->tail)) ||
		    ((shortcut->is_open || shortcut->deepest) &&
		     !change_stack(walker, shortcut, &next)))
			break;
		tmk_shortcut_take(shortcut, walker->flow.sums, &pace->tail,
				  by_function);
		pace->ip = next;
		pattern = shortcut->rest;
	} while (G_UNLIKELY(pattern));
	return pattern;
}

/*
 * A step's cycles end at its first branch. So each look-up is for the other bits of
 * one step and the first branch of the next.
 */
static __always_inline const struct tmk_pt_step *
follow_steps(struct tmk_pt_walker *walker, const struct tmk_pt_step *step,
	     bool by_function)
{
	u64 most_cycles = tmk_flow_summable_cycles(&walker->flow);
	struct pace pace = begin(walker);
	u32 bits = TMK_PT_NO_BITS;

	for (; step->pattern && step->cycles <= most_cycles; step++) {
		bits = follow(walker, &pace,
			      bits | (step->pattern & TMK_PT_LAST),
			      by_function);
		if (bits)
			break;
		if (step->cycles)
			tmk_sums_settle(walker->flow.sums, &pace.tail,
					step->cycles, by_function);
		if (step->kind == TMK_PT_TARGET)
			pace.ip = step->value;
		bits = step->pattern & ~TMK_PT_LAST;
	}
	end(walker, &pace);
	walker->bit_count = bits_in(bits);
	walker->bits = (u64)(bits >> TMK_PT_LAST_BITS)
		       << (63 - walker->bit_count) << 1;
	return step;
}

const struct tmk_pt_step *tmk_pt_shortcut_steps(struct tmk_pt_walker *walker,
						const struct tmk_pt_step *step)
{
	return walker->flow.sums->by_function ?
		       follow_steps(walker, step, true) :
		       follow_steps(walker, step, false);
}

void tmk_pt_shortcut_bits(struct tmk_pt_walker *walker)
{
	struct pace pace = begin(walker);

	for (u32 left = 0; walker->bit_count && !left;) {
		unsigned int count =
			MIN(walker->bit_count, TMK_SHORTCUT_BRANCHES);
		u32 bits = BIT(count) | walker->bits >> (64 - count);

		left = follow(walker, &pace,
			      (bits >> 1) << TMK_PT_LAST_BITS | (bits & 1),
			      walker->flow.sums->by_function);
		count -= left ? bits_in(left) + 1 : 0;
		walker->bits <<= count;
		walker->bit_count -= count;
	}
	end(walker, &pace);
}
