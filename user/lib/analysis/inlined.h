/* SPDX-License-Identifier: GPL-2.0-only */
/* Divides the blocks of PT and ETM among the functions that were inlined into them. */
#ifndef TMK_ANALYSIS_INLINED_H
#define TMK_ANALYSIS_INLINED_H

#include "analysis/chain.h"
#include "analysis/stack.h"

/* Instructions in a row that have the same inlined frames, or none. */
struct tmk_portion {
	struct tmk_caller frame;
	u64 instructions;
};

/* One thread's, since it remembers the blocks that it has seen. */
struct tmk_inlined;

struct tmk_inlined *tmk_inlined_create(struct tmk_namer *namer);
void tmk_inlined_destroy(struct tmk_inlined *inlined);

/* @block has an address. The @count portions are valid until the next call. */
const struct tmk_portion *tmk_inlined_divide(struct tmk_inlined *inlined,
					     const struct tmk_row *block,
					     size_t *count);

/* @frame, of the stack of @block, at @ip. Only inlined code keeps its address and line. */
struct tmk_caller tmk_frame_at(struct tmk_namer *namer,
			       const struct tmk_row *block,
			       const struct tmk_frame *frame, u64 ip);

/* As tmk_list_callers(), for a row of flow that ran on @stack. */
void tmk_list_frames(struct tmk_namer *namer, const struct tmk_row *row,
		     const struct tmk_stack *stack, GArray *callers);

#endif
