// SPDX-License-Identifier: GPL-2.0-only
/*
 * libipt exports no decoder for bare instructions, so it is given a trace that
 * starts at the block and takes the first branch. That shows where a direct
 * branch leads, and fails at an indirect one for want of an address.
 */
#include "source/pt_block.h"

#define PROBE_SIZE 64

static int read_code(u8 *buffer, size_t size, const struct pt_asid *asid,
		     u64 ip, void *context)
{
	const struct tmk_code *code = context;
	u64 offset = ip - code->start;

	if (offset >= code->size)
		return -pte_nomap;
	size = MIN(size, code->size - offset);
	memcpy(buffer, code->bytes + offset, size);
	return (int)size;
}

/* Returns the size of the trace. */
static size_t write_probe(const struct pt_config *config,
			  const struct tmk_pt_block *block)
{
	const struct pt_packet packets[] = {
		{ .type = ppt_psb },
		{ .type = ppt_mode,
		  .payload.mode = { pt_mol_exec,
				    { pt_set_exec_mode(block->mode) } } },
		{ .type = ppt_fup, .payload.ip = { pt_ipc_full, block->ip } },
		{ .type = ppt_psbend },
		{ .type = ppt_tnt_8, .payload.tnt = { 2, 0x3 } },
	};
	struct pt_encoder *encoder = pt_alloc_encoder(config);
	u64 size = 0;

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++)
		pt_enc_next(encoder, &packets[i]);
	pt_enc_get_offset(encoder, &size);
	pt_free_encoder(encoder);
	return size;
}

static enum tmk_pt_exit exit_of(enum pt_insn_class class, bool went_on)
{
	switch (class) {
	case ptic_other:
		return TMK_PT_EXIT_NEXT;
	case ptic_ptwrite:
		return TMK_PT_EXIT_PTWRITE;
	case ptic_cond_jump:
		return TMK_PT_EXIT_CONDITIONAL;
	case ptic_return:
		return TMK_PT_EXIT_RETURN;
	case ptic_call:
	case ptic_jump:
		return went_on ? TMK_PT_EXIT_JUMP : TMK_PT_EXIT_INDIRECT;
	default:
		return TMK_PT_EXIT_INDIRECT;
	}
}

static enum tmk_branch branch_of(const struct tmk_pt_block *block,
				 enum pt_insn_class class)
{
	if (block->calls)
		return TMK_BRANCH_CALL;
	if (class == ptic_far_return)
		return TMK_BRANCH_RESUME;
	if (block->exit == TMK_PT_EXIT_RETURN)
		return TMK_BRANCH_RETURN;
	return block->exit >= TMK_PT_EXIT_JUMP ? TMK_BRANCH_JUMP :
						 TMK_BRANCH_NONE;
}

/* libipt gives the address even where it finds no code. */
static u64 next_address(struct pt_insn_decoder *decoder)
{
	struct pt_insn insn = {};

	pt_insn_next(decoder, &insn, sizeof(insn));
	return insn.ip;
}

static int skip_events(struct pt_insn_decoder *decoder, int status)
{
	struct pt_event event;

	while (status >= 0 && status & pts_event_pending)
		status = pt_insn_event(decoder, &event, sizeof(event));
	return status;
}

/* Returns whether another instruction may join the block. */
static bool add_instruction(struct tmk_pt_block *block,
			    struct pt_insn_decoder *decoder)
{
	struct pt_insn insn = {};
	int status = pt_insn_next(decoder, &insn, sizeof(insn));

	if (insn.iclass == ptic_error)
		return false;
	block->count++;
	block->last = block->size;
	block->starts |= BIT(block->last);
	block->size += insn.size;
	block->target = block->ip + block->size;
	block->exit = exit_of(insn.iclass, status >= 0);
	if (block->exit == TMK_PT_EXIT_JUMP ||
	    block->exit == TMK_PT_EXIT_CONDITIONAL)
		block->target = next_address(decoder);
	/* A call of the next instruction only reads its address. */
	block->calls = insn.iclass == ptic_call &&
		       (status < 0 || block->target != block->ip + block->size);
	block->branch = branch_of(block, insn.iclass);
	return block->exit == TMK_PT_EXIT_NEXT;
}

/* Fills in the rest of @block from its key. */
static void decode(struct tmk_pt_block *block, const struct tmk_code *code,
		   u64 switch_ip)
{
	u8 probe[PROBE_SIZE];
	struct pt_config config = {
		.size = sizeof(config),
		.begin = probe,
		.end = probe + sizeof(probe),
	};
	struct pt_insn_decoder *decoder;
	bool more;

	config.end = probe + write_probe(&config, block);
	decoder = pt_insn_alloc_decoder(&config);
	pt_image_set_callback(pt_insn_get_image(decoder), read_code,
			      (void *)code);
	more = skip_events(decoder, pt_insn_sync_set(decoder, 0)) >= 0;
	while (more && block->size < block->span)
		more = add_instruction(block, decoder) &&
		       block->ip + block->last != switch_ip;
	pt_insn_free_decoder(decoder);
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
