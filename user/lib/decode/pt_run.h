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
	u16 guesses[2]; /* the runs that last followed it, likewise */
	struct tmk_flow_path path;

	u64 returns[TMK_PT_RUN_CALLS];
};

/* As with blocks, runs lie in the order that they first ran: a sparse table would miss the TLB. */
struct tmk_pt_runs {
	struct tmk_pt_run runs[BIT(TMK_PT_RUN_BITS)];
	u16 slots[BIT(TMK_PT_RUN_BITS + 1)];
	u16 newest;
};

/* The owner of the code that the last event is of. */
static inline u32 tmk_pt_run_pid(const struct tmk_flow *flow)
{
	return flow->next.mode == TMK_MODE_USER ? flow->code.pid : TMK_NO_ID;
}

static inline bool tmk_pt_run_is(const struct tmk_pt_run *run,
				 const struct tmk_flow *flow, u64 ip, u8 mode)
{
	return run->ip == ip && run->pid == tmk_pt_run_pid(flow) &&
	       run->mode == mode && flow->next.latest >= run->from &&
	       flow->next.earliest <= run->until;
}

/* Returns its index. */
u16 tmk_pt_run_find(struct tmk_pt_runs *cache, struct tmk_flow *flow,
		    struct tmk_pt_cache *blocks, u64 ip, u8 mode);

/*
 * The run at @ip, for the task that the last event is of; NULL if its code may
 * have changed meanwhile. A wrong @guess is corrected.
 */
static inline struct tmk_pt_run *tmk_pt_run(struct tmk_pt_runs *cache,
					    u16 *guess, struct tmk_flow *flow,
					    struct tmk_pt_cache *blocks, u64 ip,
					    u8 mode)
{
	struct tmk_pt_run *run = &cache->runs[*guess];

	if (G_UNLIKELY(!tmk_pt_run_is(run, flow, ip, mode))) {
		*guess = tmk_pt_run_find(cache, flow, blocks, ip, mode);
		run = &cache->runs[*guess];
	}
	return run->from <= flow->next.earliest &&
			       flow->next.latest <= run->until ?
		       run :
		       NULL;
}

#endif
