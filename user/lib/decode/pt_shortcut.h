/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows TNT and TIP packets by shortcuts, while the flow has sums. */
#ifndef TMK_DECODE_PT_SHORTCUT_H
#define TMK_DECODE_PT_SHORTCUT_H

#include "decode/flow_sums.h"
#include "decode/pt_reader.h"
#include "decode/pt_walk.h"

static inline bool tmk_pt_has_shortcuts(const struct tmk_pt_walker *walker)
{
	return tmk_flow_has_shortcuts(&walker->flow) && walker->mode == 64;
}

/*
 * Runs the code up to each step that has a pattern, counts its cycles, and returns
 * the first that it did not take. The last one's other bits are left in @walker,
 * which must have none.
 */
const struct tmk_pt_step *tmk_pt_shortcut_steps(struct tmk_pt_walker *walker,
						const struct tmk_pt_step *step);

/* Goes by the bits of @walker as far as shortcuts lead. */
void tmk_pt_shortcut_bits(struct tmk_pt_walker *walker);

#endif
