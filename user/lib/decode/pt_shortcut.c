// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_shortcut.h"

#define MAX_BLOCKS 32

/* Returns false if no shortcut can include the block. */
static bool add_block(struct tmk_pt_shortcut *shortcut,
		      const struct tmk_pt_block *block,
		      const struct tmk_code *code, u64 switch_ip)
{
	struct tmk_flow_path *path = &shortcut->path;

	if (!path->instructions)
		path->first_function = code->start;
	else
		path->crossings += code->start != path->last_function;
	path->last_function = code->start;
	path->last_ip = block->ip + block->last;
	path->instructions += block->count;
	shortcut->next[0] = block->ip + block->size;
	shortcut->next[1] = block->target;
	if (block->exit == TMK_PT_EXIT_INVALID || path->last_ip == switch_ip)
		return false;
	if (block->branch != TMK_BRANCH_CALL)
		return true;
	if (shortcut->call_count == TMK_PT_SHORTCUT_CALLS)
		return false;
	shortcut->returns[shortcut->call_count++] = shortcut->next[0];
	return true;
}

static void build(struct tmk_pt_shortcut *shortcut, struct tmk_flow *flow,
		  struct tmk_pt_cache *blocks)
{
	struct tmk_event next = flow->next;
	u16 guess = 0;

	next.ip = shortcut->ip;
	for (int i = 0;
	     i < MAX_BLOCKS && next.ip >> 63 == (next.mode == TMK_MODE_KERNEL);
	     i++) {
		const struct tmk_code *code =
			tmk_owner_cursor_code(flow->cursor, &next);
		const struct tmk_pt_block *block;

		shortcut->from = MAX(shortcut->from, code->from);
		shortcut->until = MIN(shortcut->until, code->until);
		if (!code->bytes ||
		    (next.mode == TMK_MODE_USER && code->pid != shortcut->pid))
			return;
		block = tmk_pt_block(blocks, &guess, code, next.ip,
				     shortcut->mode, flow->chunk->switch_ip);
		if (!add_block(shortcut, block, code, flow->chunk->switch_ip))
			return;
		if (block->exit >= TMK_PT_EXIT_CONDITIONAL) {
			shortcut->exit = block->exit;
			return;
		}
		next.ip = block->target;
	}
}

u16 tmk_pt_shortcut_find(struct tmk_pt_shortcuts *cache, struct tmk_flow *flow,
			 struct tmk_pt_cache *blocks, u64 ip, u8 mode)
{
	u32 pid = tmk_pt_shortcut_pid(flow);
	u16 *slot = &cache->slots[tmk_hash(ip + pid, TMK_PT_SHORTCUT_BITS + 1)];

	if (!tmk_pt_shortcut_is(&cache->shortcuts[*slot], flow, ip, mode)) {
		*slot = ++cache->newest % BIT(TMK_PT_SHORTCUT_BITS);
		cache->shortcuts[*slot] =
			(struct tmk_pt_shortcut){ .ip = ip,
						  .pid = pid,
						  .mode = mode,
						  .until = TMK_TIME_MAX };
		build(&cache->shortcuts[*slot], flow, blocks);
	}
	return *slot;
}
