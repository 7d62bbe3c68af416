/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A shortcut sums up the blocks from one branch that needs the trace to the next.
 * Where only sums are wanted, one bit of the trace then costs one look-up.
 */
#ifndef TMK_DECODE_PT_SHORTCUT_H
#define TMK_DECODE_PT_SHORTCUT_H

#include "decode/flow.h"
#include "decode/pt_block.h"

#define TMK_PT_SHORTCUT_BITS 15
#define TMK_PT_SHORTCUT_CALLS 3

struct tmk_pt_shortcut {
	/* The key, and the times between which the code is the same. */
	u64 ip;
	u32 pid;
	u8 mode;
	u8 exit; /* conditional or a return; anything else has to be walked */
	u8 call_count;
	u64 from;
	u64 until;

	u64 next[2]; /* if the last branch is not taken, and if it is */
	u16 guesses[2]; /* the shortcuts that last followed it, likewise */
	struct tmk_flow_path path;

	u64 returns[TMK_PT_SHORTCUT_CALLS];
};

/* They are stored in order of first use, since a sparse table would miss the TLB. */
struct tmk_pt_shortcuts {
	struct tmk_pt_shortcut shortcuts[BIT(TMK_PT_SHORTCUT_BITS)];
	u16 slots[BIT(TMK_PT_SHORTCUT_BITS + 1)];
	u16 newest;
};

/* The process whose code the last event ran, or TMK_NO_ID for the kernel. */
static inline u32 tmk_pt_shortcut_pid(const struct tmk_flow *flow)
{
	return flow->next.mode == TMK_MODE_USER ? flow->code.pid : TMK_NO_ID;
}

static inline bool tmk_pt_shortcut_is(const struct tmk_pt_shortcut *shortcut,
				      const struct tmk_flow *flow, u64 ip,
				      u8 mode)
{
	return shortcut->ip == ip &&
	       shortcut->pid == tmk_pt_shortcut_pid(flow) &&
	       shortcut->mode == mode && flow->next.latest >= shortcut->from &&
	       flow->next.earliest <= shortcut->until;
}

/* Returns its index. */
u16 tmk_pt_shortcut_find(struct tmk_pt_shortcuts *cache, struct tmk_flow *flow,
			 struct tmk_pt_cache *blocks, u64 ip, u8 mode);

/*
 * The shortcut from @ip in the last event's process, or NULL if its code may have
 * changed meanwhile. A wrong @guess is corrected.
 */
static inline struct tmk_pt_shortcut *
tmk_pt_shortcut(struct tmk_pt_shortcuts *cache, u16 *guess,
		struct tmk_flow *flow, struct tmk_pt_cache *blocks, u64 ip,
		u8 mode)
{
	struct tmk_pt_shortcut *shortcut = &cache->shortcuts[*guess];

	if (G_UNLIKELY(!tmk_pt_shortcut_is(shortcut, flow, ip, mode))) {
		*guess = tmk_pt_shortcut_find(cache, flow, blocks, ip, mode);
		shortcut = &cache->shortcuts[*guess];
	}
	return shortcut->from <= flow->next.earliest &&
			       flow->next.latest <= shortcut->until ?
		       shortcut :
		       NULL;
}

#endif
