/* SPDX-License-Identifier: GPL-2.0-only */
/* How each block of PT or ETM changes the call stack of its thread. */
#ifndef TMK_ANALYSIS_UNWIND_H
#define TMK_ANALYSIS_UNWIND_H

#include "analysis/stack.h"

#define TMK_UNWIND_BITS 12

/* The frame to which a call last returned at @ip, as setjmp() does twice. */
struct tmk_landing {
	u64 ip;
	u64 serial;
	size_t index;
};

struct tmk_unwinder {
	u64 serials;
	struct tmk_landing landings[BIT(TMK_UNWIND_BITS)];
};

/* @block ran right after the last one on @stack, which is not empty. */
void tmk_unwind_follow(struct tmk_unwinder *unwinder, struct tmk_stack *stack,
		       const struct tmk_row *block);
/* Code has run unseen. Only frames that fit the new place are kept. */
void tmk_unwind_pick_up(struct tmk_unwinder *unwinder, struct tmk_stack *stack,
			const struct tmk_row *block);

#endif /* TMK_ANALYSIS_UNWIND_H */
