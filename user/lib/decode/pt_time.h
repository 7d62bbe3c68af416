/* SPDX-License-Identifier: GPL-2.0-only */
/* The TSC as PT's timing packets tell it. */
#ifndef TMK_DECODE_PT_TIME_H
#define TMK_DECODE_PT_TIME_H

#include <intel-pt.h>

#include "decode/pt_config.h"

struct tmk_pt_time {
	u32 mtc_shift;
	u32 numerator; /* TSC ticks for @denominator ticks of the crystal */
	u32 denominator;

	bool known;
	u64 tsc;
	/* From the last TMA packet. */
	bool aligned;
	u64 base_tsc;
	u32 base_ctc;
	u64 elapsed_ctc;
	u8 last_mtc;
};

void tmk_pt_time_init(struct tmk_pt_time *time, const struct tmk_unit *unit);

/* Returns whether @packet gave a new value of time->tsc. */
bool tmk_pt_time_update(struct tmk_pt_time *time,
			const struct pt_packet *packet);

#endif /* TMK_DECODE_PT_TIME_H */
