/* SPDX-License-Identifier: GPL-2.0-only */
/* Blocks of x86 code, up to a branch. Each thread decodes a block only once. */
#ifndef TMK_DECODE_PT_BLOCK_H
#define TMK_DECODE_PT_BLOCK_H

#include "model/code.h"
#include "model/event.h"

#define TMK_PT_SLOT_BITS 18
/* Every instruction of a block begins within this many bytes. */
#define TMK_PT_BLOCK_REACH 64

/* How the last instruction leads to the next. */
enum tmk_pt_exit {
	TMK_PT_EXIT_INVALID, /* not even the first can be decoded */
	/* These lead to @target, and the trace has no packet for them. */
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
	u8 reach; /* in which its instructions may begin */
	u8 mode; /* 16, 32 or 64 bits */

	u8 exit;
	bool enters_vm;
	u8 branch; /* enum tmk_branch, if it is taken */
	u8 count;
	u8 last; /* the offset of the last instruction */
	u8 size;
	u64 starts; /* a bit for the offset of each instruction */
	u64 target;
	/* The blocks that last followed it, and its branch. Only guesses. */
	u16 after;
	u16 taken;
};

/* Blocks lie in the order that they first ran, and the oldest makes room. */
struct tmk_pt_cache {
	struct tmk_pt_block blocks[UINT16_MAX + 1];
	u16 slots[BIT(TMK_PT_SLOT_BITS)];
	u16 newest;
};

/* Returns its index. */
u16 tmk_pt_block_find(struct tmk_pt_cache *cache, const struct tmk_code *code,
		      u64 ip, u8 mode, u64 switch_ip);

static inline struct tmk_pt_block tmk_pt_block_key(const struct tmk_code *code,
						   u64 ip, u8 mode)
{
	return (struct tmk_pt_block){
		.bytes = code->bytes + (ip - code->start),
		.ip = ip,
		.reach = MIN(code->end - ip, TMK_PT_BLOCK_REACH),
		.mode = mode,
	};
}

static inline bool tmk_pt_block_is(const struct tmk_pt_block *block,
				   const struct tmk_code *code, u64 ip, u8 mode)
{
	struct tmk_pt_block key = tmk_pt_block_key(code, ip, mode);

	return block->bytes == key.bytes && block->ip == key.ip &&
	       block->reach == key.reach && block->mode == key.mode;
}

/*
 * The block at @ip, which @code holds. It ends at @switch_ip, and is valid until
 * the next call. A right @guess saves a miss in the CPU's cache; a wrong one is
 * corrected.
 */
static inline struct tmk_pt_block *tmk_pt_block(struct tmk_pt_cache *cache,
						u16 *guess,
						const struct tmk_code *code,
						u64 ip, u8 mode, u64 switch_ip)
{
	if (G_UNLIKELY(
		    !tmk_pt_block_is(&cache->blocks[*guess], code, ip, mode)))
		*guess = tmk_pt_block_find(cache, code, ip, mode, switch_ip);
	return &cache->blocks[*guess];
}

#endif /* TMK_DECODE_PT_BLOCK_H */
