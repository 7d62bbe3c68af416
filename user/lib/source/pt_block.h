/* SPDX-License-Identifier: GPL-2.0-only */
/* Straight stretches of x86 code, each decoded by libipt once for a thread. */
#ifndef TMK_SOURCE_PT_BLOCK_H
#define TMK_SOURCE_PT_BLOCK_H

#include <intel-pt.h>

#include "base/event.h"

#define TMK_PT_SLOT_BITS 18
/* Every instruction of a block begins within this many bytes. */
#define TMK_PT_BLOCK_SPAN 64

/* How the last instruction leads to the next. */
enum tmk_pt_exit {
	TMK_PT_EXIT_INVALID, /* not even the first can be decoded */
	/* To @target, with no word from the trace. */
	TMK_PT_EXIT_NEXT,
	TMK_PT_EXIT_PTWRITE,
	TMK_PT_EXIT_JUMP,
	/* Only the trace can tell. */
	TMK_PT_EXIT_CONDITIONAL,
	TMK_PT_EXIT_RETURN,
	TMK_PT_EXIT_INDIRECT,
};

struct tmk_pt_block {
	/* The key. */
	const u8 *bytes;
	u64 ip;
	u64 code_end;
	u8 mode;

	u8 exit;
	bool calls;
	u8 branch; /* enum tmk_branch, if it is taken */
	u8 count;
	u8 last; /* the offset of the last instruction */
	u8 size;
	u64 starts; /* a bit for the offset of each instruction */
	u64 target;
};

/* Blocks lie in the order that they first ran, and the oldest makes room. */
struct tmk_pt_cache {
	struct tmk_pt_block blocks[UINT16_MAX + 1];
	u16 slots[BIT(TMK_PT_SLOT_BITS)];
	u16 newest;
};

/* Fills in the rest of @block from its key. It ends at @switch_ip. */
void tmk_pt_block_decode(struct tmk_pt_block *block,
			 const struct tmk_code *code, u64 switch_ip);

/* The block at @ip, which @code holds. Valid until the next call. */
static inline const struct tmk_pt_block *
tmk_pt_block(struct tmk_pt_cache *cache, const struct tmk_code *code, u64 ip,
	     u8 mode, u64 switch_ip)
{
	const u8 *bytes = code->bytes + (ip - code->start);
	/* Programs may have different code at one address. */
	u16 *slot = &cache->slots[tmk_hash(ip + (uintptr_t)code->bytes,
					   TMK_PT_SLOT_BITS)];
	struct tmk_pt_block *block = &cache->blocks[*slot];

	if (block->bytes != bytes || block->ip != ip ||
	    block->code_end != code->end || block->mode != mode) {
		*slot = ++cache->newest;
		block = &cache->blocks[*slot];
		*block = (struct tmk_pt_block){
			.bytes = bytes,
			.ip = ip,
			.code_end = code->end,
			.mode = mode,
		};
		tmk_pt_block_decode(block, code, switch_ip);
	}
	return block;
}

#endif /* TMK_SOURCE_PT_BLOCK_H */
