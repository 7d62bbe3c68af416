// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_block.h"

#include "arch/x86.h"

static const struct {
	u8 exit;
	u8 branch;
} endings[TMK_X86_KINDS] = {
	[TMK_X86_PLAIN] = { TMK_PT_EXIT_NEXT, TMK_BRANCH_NONE },
	[TMK_X86_PTWRITE] = { TMK_PT_EXIT_PTWRITE, TMK_BRANCH_NONE },
	[TMK_X86_CONDITIONAL] = { TMK_PT_EXIT_CONDITIONAL, TMK_BRANCH_JUMP },
	[TMK_X86_JUMP] = { TMK_PT_EXIT_JUMP, TMK_BRANCH_JUMP },
	[TMK_X86_CALL] = { TMK_PT_EXIT_JUMP, TMK_BRANCH_CALL },
	[TMK_X86_INDIRECT] = { TMK_PT_EXIT_INDIRECT, TMK_BRANCH_INDIRECT },
	[TMK_X86_INDIRECT_CALL] = { TMK_PT_EXIT_INDIRECT, TMK_BRANCH_CALL },
	[TMK_X86_RETURN] = { TMK_PT_EXIT_RETURN, TMK_BRANCH_RETURN },
	[TMK_X86_FAR_CALL] = { TMK_PT_EXIT_INDIRECT, TMK_BRANCH_SYSCALL },
	[TMK_X86_FAR_RETURN] = { TMK_PT_EXIT_INDIRECT, TMK_BRANCH_RESUME },
	[TMK_X86_VM_ENTRY] = { TMK_PT_EXIT_INDIRECT, TMK_BRANCH_RESUME },
};

/* Returns whether another instruction may join the block. */
static bool add_instruction(struct tmk_pt_block *block, struct tmk_cursor *code)
{
	struct tmk_x86_insn insn;

	if (!tmk_x86_decode(*code, block->mode, &insn))
		return false;
	tmk_take(code, insn.size);
	/* A call of the next instruction only reads its address. */
	if (insn.kind == TMK_X86_CALL && !insn.distance)
		insn.kind = TMK_X86_JUMP;

	block->count++;
	block->last = block->size;
	block->starts |= BIT(block->last);
	block->size += insn.size;
	block->exit = endings[insn.kind].exit;
	block->branch = endings[insn.kind].branch;
	block->enters_vm = insn.kind == TMK_X86_VM_ENTRY;
	block->target = block->ip + block->size;
	if (block->exit == TMK_PT_EXIT_JUMP ||
	    block->exit == TMK_PT_EXIT_CONDITIONAL)
		block->target += insn.distance;
	if (block->mode != 64)
		block->target &= UINT32_MAX;
	return block->exit == TMK_PT_EXIT_NEXT;
}

/* Fills in the rest of @block from its key. */
static void decode(struct tmk_pt_block *block, const struct tmk_code *code,
		   u64 switch_ip)
{
	struct tmk_cursor bytes = tmk_cursor(
		block->bytes, tmk_minus(code->size, block->ip - code->start));

	while (block->size < block->reach && add_instruction(block, &bytes) &&
	       block->ip + block->last != switch_ip)
		;
}

u16 tmk_pt_block_find(struct tmk_pt_cache *cache, const struct tmk_code *code,
		      u64 ip, u8 mode, u64 switch_ip)
{
	/* Programs may have different code at one address. */
	u16 *slot = &cache->slots[tmk_hash(ip + (uintptr_t)code->bytes,
					   TMK_PT_SLOT_BITS)];

	if (!tmk_pt_block_is(&cache->blocks[*slot], code, ip, mode)) {
		*slot = ++cache->newest;
		cache->blocks[*slot] = tmk_pt_block_key(code, ip, mode);
		decode(&cache->blocks[*slot], code, switch_ip);
	}
	return *slot;
}
