/* SPDX-License-Identifier: GPL-2.0-only */
/* Nearly all of a trace is short TNT, CYC and TIP packets, and padding. */
#ifndef TMK_DECODE_PT_COMMON_H
#define TMK_DECODE_PT_COMMON_H

#include "decode/pt_reader.h"

/*
 * Reads those that begin before @end into @steps, and returns how many they make.
 * @cycles_ahead are those since the last step, before and after. The code must be
 * the host's, of 64 bits.
 */
size_t tmk_pt_read_common(struct tmk_pt_packets *packets, size_t end,
			  u64 *cycles_ahead, struct tmk_pt_step *steps);

#endif
