/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Once later events can only get the owner of the last one, flow adds to sums in
 * their place. The totals of each function, with rows and cycles, stay the same.
 */
#ifndef TMK_DECODE_FLOW_SUMS_H
#define TMK_DECODE_FLOW_SUMS_H

#include "decode/flow.h"

/* Call after a new event. It sets flow->sums if that may go on as sums. */
void tmk_flow_begin_sums(struct tmk_flow *flow);

/* Turns them into events, and goes on adding to them. */
void tmk_flow_drain_sums(struct tmk_flow *flow);

/* Whether they can take in what runs at the time of @next. */
bool tmk_flow_sums_reach(const struct tmk_flow *flow,
			 const struct tmk_event *next);

/* Returns false if @code needs an event. */
bool tmk_flow_add_to_sums(struct tmk_flow *flow, const struct tmk_code *code,
			  u64 count);

/* For a new shortcut: the code at @ip and its @function, or NULL if it needs an event. */
const struct tmk_code *tmk_flow_summable_code(struct tmk_flow *flow, u64 ip,
					      u16 *function);

/* Whether the next block may be added by a shortcut. */
static inline bool tmk_flow_has_shortcuts(const struct tmk_flow *flow)
{
	return flow->sums && flow->open;
}

/* The most cycles that the sums can share by themselves, as no event has a part. */
static inline u64 tmk_flow_summable_cycles(const struct tmk_flow *flow)
{
	return flow->is_counted ? UINT32_MAX : 0;
}

#endif /* TMK_DECODE_FLOW_SUMS_H */
