/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The blocks from one branch that needs the trace to the next, summed up once.
 * Where only sums are wanted, one bit of the trace then costs one look-up.
 */
#ifndef TMK_DECODE_PT_RUN_H
#define TMK_DECODE_PT_RUN_H

#include "decode/flow.h"
#include "decode/pt_block.h"

#define TMK_PT_RUN_BITS 15
#define TMK_PT_RUN_CALLS 3

struct tmk_pt_run {
	/* The key, and the times between which the code is the same. */
	u64 ip;
	u32 pid;
	u8 mode;
	u8 exit; /* conditional or a return; anything else has to be walked */
	u8 call_count;
	u64 from;
	u64 until;

	u64 next[2]; /* if the last branch is not taken, and if it is */
	struct tmk_flow_path path;
	u64 returns[TMK_PT_RUN_CALLS];
};

void tmk_pt_run_build(struct tmk_pt_run *run, struct tmk_flow *flow,
		      struct tmk_pt_cache *blocks);

/* The run at @ip, for the task that the last event is of. */
static inline const struct tmk_pt_run *tmk_pt_run(struct tmk_pt_run *runs,
						  struct tmk_flow *flow,
						  struct tmk_pt_cache *blocks,
						  u64 ip, u8 mode)
{
	u32 pid = flow->next.mode == TMK_MODE_USER ? flow->code.pid : TMK_NO_ID;
	struct tmk_pt_run *run = &runs[tmk_hash(ip + pid, TMK_PT_RUN_BITS)];

	if (G_UNLIKELY(run->ip != ip || run->pid != pid || run->mode != mode ||
		       flow->next.latest < run->from ||
		       flow->next.earliest > run->until)) {
		*run = (struct tmk_pt_run){ .ip = ip,
					    .pid = pid,
					    .mode = mode,
					    .until = TMK_TIME_MAX };
		tmk_pt_run_build(run, flow, blocks);
	}
	return run->from <= flow->next.earliest &&
			       flow->next.latest <= run->until ?
		       run :
		       NULL;
}

#endif
