// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_walk.h"

#include "decode/pt_filter.h"

#define MAX_BLOCKS_AHEAD 1024

/* What ends a walk early, before a branch that needs the trace. */
struct goal {
	const u64 *ip;
	bool ptwrite;
	bool is_exit; /* tracing stops at an instruction that the trace does not name */
	const GArray *filters; /* the first address that these leave out */
};

static inline void push(struct tmk_pt_walker *walker, u64 ip, u16 *guess)
{
	walker->guesses[walker->top % TMK_PT_STACK_SLOTS] = guess;
	walker->stack[walker->top++ % TMK_PT_STACK_SLOTS] = ip;
	walker->depth = MIN(walker->depth + 1, TMK_PT_STACK_SIZE);
}

static bool pop(struct tmk_pt_walker *walker)
{
	if (!walker->depth)
		return false;
	walker->depth--;
	walker->ip = walker->stack[--walker->top % TMK_PT_STACK_SLOTS];
	walker->guess = walker->guesses[walker->top % TMK_PT_STACK_SLOTS] ?:
				walker->guess;
	return true;
}

/* Leaves walker->ip at the block's target. */
static inline void execute(struct tmk_pt_walker *walker,
			   struct tmk_pt_block *block)
{
	tmk_flow_add(&walker->flow, block->ip, block->ip + block->last,
		     block->count);
	tmk_flow_branch(&walker->flow, block->branch);
	if (block->branch == TMK_BRANCH_CALL)
		push(walker, block->ip + block->size, &block->after);
	walker->ip = block->target;
	walker->guess = &block->taken;
}

/* Runs the part of @block before @ip, if one of its instructions is there. */
static bool execute_part(struct tmk_pt_walker *walker,
			 const struct tmk_pt_block *block, u64 ip)
{
	u64 offset = ip - block->ip, before;

	if (offset >= TMK_PT_BLOCK_REACH || !(block->starts & BIT(offset)))
		return false;
	before = block->starts & (BIT(offset) - 1);
	tmk_flow_add(&walker->flow, block->ip,
		     block->ip + 63 - __builtin_clzll(before),
		     __builtin_popcountll(before));
	walker->ip = ip;
	return true;
}

/*
 * Runs the code that needs no trace. Sets @last to the block that it stopped
 * before, or to NULL at the goal's address. Such code never leaves a loop, so
 * to come by one address twice is a mismatch (Brent's method).
 */
static __always_inline enum tmk_pt_outcome advance(struct tmk_pt_walker *walker,
						   struct goal goal,
						   struct tmk_pt_block **last)
{
	u64 landmark = walker->ip;
	bool ran_on = false;

	*last = NULL;
	for (u64 blocks = 1; !goal.ip || walker->ip != *goal.ip; blocks++) {
		const struct tmk_code *code =
			tmk_flow_code(&walker->flow, walker->ip);
		struct tmk_pt_block *block;

		if (goal.filters && blocks > 1 &&
		    tmk_pt_filters_exclude(goal.filters, code, walker->ip))
			break;
		if (!code->bytes)
			return goal.is_exit && ran_on ? TMK_PT_NO_EXIT :
							TMK_PT_NO_CODE;
		block = tmk_pt_block(walker->cache, walker->guess, code,
				     walker->ip, walker->mode,
				     walker->flow.chunk->switch_ip);
		if (block->exit == TMK_PT_EXIT_INVALID)
			return TMK_PT_BAD_CODE;
		if (goal.ip && execute_part(walker, block, *goal.ip))
			break;
		if (block->exit >= TMK_PT_EXIT_CONDITIONAL ||
		    (goal.ptwrite && block->exit == TMK_PT_EXIT_PTWRITE)) {
			*last = block;
			break;
		}
		if (block->target == landmark)
			return TMK_PT_MISMATCH;
		execute(walker, block);
		ran_on = block->exit == TMK_PT_EXIT_NEXT;
		if (!(blocks & (blocks - 1)))
			landmark = walker->ip;
	}
	return TMK_PT_ARRIVED;
}

static enum tmk_pt_outcome walk_bit(struct tmk_pt_walker *walker)
{
	struct tmk_pt_block *block;
	bool taken = walker->bits >> 63;
	enum tmk_pt_outcome outcome = advance(walker, (struct goal){}, &block);

	if (outcome || block->exit == TMK_PT_EXIT_INDIRECT)
		return outcome;
	if (block->exit == TMK_PT_EXIT_RETURN && !taken)
		return TMK_PT_MISMATCH;
	execute(walker, block);
	walker->bits <<= 1;
	walker->bit_count--;
	if (!taken) {
		tmk_flow_branch(&walker->flow, TMK_BRANCH_NONE);
		walker->ip = block->ip + block->size;
		walker->guess = &block->after;
	} else if (block->exit == TMK_PT_EXIT_RETURN && !pop(walker)) {
		return TMK_PT_NO_CALLER;
	}
	return TMK_PT_ARRIVED;
}

enum tmk_pt_outcome tmk_pt_walk_bits(struct tmk_pt_walker *walker,
				     unsigned int keep)
{
	while (walker->bit_count > keep) {
		unsigned int before = walker->bit_count;
		enum tmk_pt_outcome outcome = walk_bit(walker);

		/* It takes no bit if a TIP is needed first. */
		if (outcome || walker->bit_count == before)
			return outcome;
	}
	return TMK_PT_ARRIVED;
}

/* The CPU forgets a call at every return, also at one that goes elsewhere. */
static void execute_branch(struct tmk_pt_walker *walker,
			   struct tmk_pt_block *block)
{
	execute(walker, block);
	if (block->exit == TMK_PT_EXIT_RETURN)
		pop(walker);
}

enum tmk_pt_outcome tmk_pt_walk_indirect(struct tmk_pt_walker *walker)
{
	struct tmk_pt_block *block;
	enum tmk_pt_outcome outcome = advance(walker, (struct goal){}, &block);

	if (outcome)
		return outcome;
	if (block->exit == TMK_PT_EXIT_CONDITIONAL)
		return TMK_PT_MISMATCH;
	execute_branch(walker, block);
	return TMK_PT_ARRIVED;
}

enum tmk_pt_outcome tmk_pt_walk_to(struct tmk_pt_walker *walker, u64 ip)
{
	struct tmk_pt_block *block;
	enum tmk_pt_outcome outcome;

	if (walker->bit_count)
		return TMK_PT_MISMATCH;
	outcome = advance(walker, (struct goal){ .ip = &ip }, &block);
	return block ? TMK_PT_MISMATCH : outcome;
}

/* By erratum SKL014, a direct branch out of a filter's range may have no @ip. */
enum tmk_pt_outcome tmk_pt_walk_out(struct tmk_pt_walker *walker, const u64 *ip)
{
	struct tmk_pt_block *block;
	enum tmk_pt_outcome outcome;

	if (walker->bit_count)
		return TMK_PT_MISMATCH;
	outcome =
		advance(walker,
			(struct goal){ .ip = ip,
				       .is_exit = !ip,
				       .filters = ip ? NULL : walker->filters },
			&block);
	if (block)
		execute_branch(walker, block);
	return outcome;
}

enum tmk_pt_outcome tmk_pt_walk_ptwrite(struct tmk_pt_walker *walker)
{
	struct tmk_pt_block *block;
	enum tmk_pt_outcome outcome =
		advance(walker, (struct goal){ .ptwrite = true }, &block);

	if (outcome)
		return outcome;
	if (block->exit != TMK_PT_EXIT_PTWRITE)
		return TMK_PT_MISMATCH;
	execute(walker, block);
	return TMK_PT_ARRIVED;
}

static struct tmk_pt_block *block_at(struct tmk_pt_walker *walker, u64 ip)
{
	const struct tmk_code *code = tmk_flow_code(&walker->flow, ip);

	if (!code->bytes)
		return NULL;
	return tmk_pt_block(walker->cache, walker->guess, code, ip,
			    walker->mode, walker->flow.chunk->switch_ip);
}

void tmk_pt_walk_vm_entry(struct tmk_pt_walker *walker)
{
	struct tmk_pt_block *block = block_at(walker, walker->ip);

	if (block && block->enters_vm && block->count == 1)
		execute(walker, block);
}

bool tmk_pt_is_ahead(struct tmk_pt_walker *walker, u64 ip)
{
	u64 at = walker->ip;

	for (int i = 0; i < MAX_BLOCKS_AHEAD && at != ip; i++) {
		const struct tmk_pt_block *block = block_at(walker, at);

		if (!block || !block->count)
			return false;
		if (ip - at <= block->last)
			return true;
		if (block->exit >= TMK_PT_EXIT_CONDITIONAL)
			return false;
		at = block->target;
	}
	return at == ip;
}
