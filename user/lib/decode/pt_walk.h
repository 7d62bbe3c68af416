/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows x86 code from one step of a PT trace to the next. */
#ifndef TMK_DECODE_PT_WALK_H
#define TMK_DECODE_PT_WALK_H

#include "decode/flow.h"
#include "decode/pt_block.h"

/* The CPU remembers as many calls. */
#define TMK_PT_STACK_SIZE 64
/* The spare slots let a shortcut's calls be copied without counting them. */
#define TMK_PT_STACK_SLOTS 128

enum tmk_pt_outcome {
	TMK_PT_ARRIVED,
	TMK_PT_NO_CODE, /* at @ip */
	TMK_PT_NO_EXIT, /* the code ends before any branch where tracing can stop */
	TMK_PT_NO_CALLER, /* a return, whose call was not seen */
	TMK_PT_BAD_CODE,
	TMK_PT_MISMATCH,
};

struct tmk_pt_walker {
	struct tmk_flow flow;
	struct tmk_pt_cache *cache;
	GArray *filters; /* may be NULL */
	u64 ip; /* the first instruction that has not been reported */
	u8 mode;
	u16 *guess; /* of the block there; anywhere in @cache */
	/* TNT bits to come, the next at the top. They wait for a deferred TIP. */
	u64 bits;
	unsigned int bit_count;

	/* Where each call returns to, and the guess of the block there. */
	u64 stack[TMK_PT_STACK_SLOTS];
	u16 *guesses[TMK_PT_STACK_SLOTS];
	unsigned int top;
	unsigned int depth;
};

/* Goes by the TNT bits until @keep are left, or until a TIP is needed. */
enum tmk_pt_outcome tmk_pt_walk_bits(struct tmk_pt_walker *walker,
				     unsigned int keep);

/* Up to and including the branch that a TIP is for. */
enum tmk_pt_outcome tmk_pt_walk_indirect(struct tmk_pt_walker *walker);

/* Up to the instruction at @ip, which does not run. */
enum tmk_pt_outcome tmk_pt_walk_to(struct tmk_pt_walker *walker, u64 ip);

/* Up to and including the one that ended tracing. @ip is where it led, or NULL. */
enum tmk_pt_outcome tmk_pt_walk_out(struct tmk_pt_walker *walker,
				    const u64 *ip);

enum tmk_pt_outcome tmk_pt_walk_ptwrite(struct tmk_pt_walker *walker);
/* Runs the next instruction if it enters a virtual machine. */
void tmk_pt_walk_vm_entry(struct tmk_pt_walker *walker);
/* Whether @ip lies ahead, before any branch that needs the trace. Runs nothing. */
bool tmk_pt_is_ahead(struct tmk_pt_walker *walker, u64 ip);

#endif /* TMK_DECODE_PT_WALK_H */
