/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows atoms by shortcuts, while the flow has sums. */
#ifndef TMK_DECODE_ETM_SHORTCUT_H
#define TMK_DECODE_ETM_SHORTCUT_H

#include "decode/etm_path.h"
#include "decode/flow_sums.h"

/* The oldest of @count @atoms is bit 0. Returns how many it followed, which may be none. */
unsigned int tmk_etm_take_shortcut(struct tmk_etm_path *path, u64 atoms,
				   unsigned int count);

#endif
