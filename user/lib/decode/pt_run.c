// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_run.h"

#define MAX_BLOCKS 32

/* Returns false if the run cannot stand for the block. */
static bool add_block(struct tmk_pt_run *run, const struct tmk_pt_block *block,
		      const struct tmk_code *code, u64 switch_ip)
{
	struct tmk_flow_path *path = &run->path;

	if (!path->instructions)
		path->first_function = code->start;
	else
		path->crossings += code->start != path->last_function;
	path->last_function = code->start;
	path->last_ip = block->ip + block->last;
	path->instructions += block->count;
	run->next[0] = block->ip + block->size;
	run->next[1] = block->target;
	if (block->exit == TMK_PT_EXIT_INVALID || path->last_ip == switch_ip)
		return false;
	if (block->branch != TMK_BRANCH_CALL)
		return true;
	if (run->call_count == TMK_PT_RUN_CALLS)
		return false;
	run->returns[run->call_count++] = run->next[0];
	return true;
}

static void build(struct tmk_pt_run *run, struct tmk_flow *flow,
		  struct tmk_pt_cache *blocks)
{
	struct tmk_event next = flow->next;
	u16 guess = 0;

	next.ip = run->ip;
	for (int i = 0;
	     i < MAX_BLOCKS && next.ip >> 63 == (next.mode == TMK_MODE_KERNEL);
	     i++) {
		const struct tmk_code *code =
			flow->batch->find_code(flow->batch, &next);
		const struct tmk_pt_block *block;

		run->from = MAX(run->from, code->from);
		run->until = MIN(run->until, code->until);
		if (!code->bytes ||
		    (next.mode == TMK_MODE_USER && code->pid != run->pid))
			return;
		block = tmk_pt_block(blocks, &guess, code, next.ip, run->mode,
				     flow->chunk->switch_ip);
		if (!add_block(run, block, code, flow->chunk->switch_ip))
			return;
		if (block->exit >= TMK_PT_EXIT_CONDITIONAL) {
			run->exit = block->exit;
			return;
		}
		next.ip = block->target;
	}
}

u16 tmk_pt_run_find(struct tmk_pt_runs *cache, struct tmk_flow *flow,
		    struct tmk_pt_cache *blocks, u64 ip, u8 mode)
{
	u32 pid = tmk_pt_run_pid(flow);
	u16 *slot = &cache->slots[tmk_hash(ip + pid, TMK_PT_RUN_BITS + 1)];

	if (!tmk_pt_run_is(&cache->runs[*slot], flow, ip, mode)) {
		*slot = ++cache->newest % BIT(TMK_PT_RUN_BITS);
		cache->runs[*slot] =
			(struct tmk_pt_run){ .ip = ip,
					     .pid = pid,
					     .mode = mode,
					     .until = TMK_TIME_MAX };
		build(&cache->runs[*slot], flow, blocks);
	}
	return *slot;
}
