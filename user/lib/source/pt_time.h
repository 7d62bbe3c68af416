/* SPDX-License-Identifier: GPL-2.0-only */
/* The TSC as PT's timing packets tell it. */
#ifndef TMK_SOURCE_PT_TIME_H
#define TMK_SOURCE_PT_TIME_H

#include <intel-pt.h>

#include "base/trace.h"

/* Words of perf's AUXTRACE_INFO record. */
enum tmk_pt_info {
	TMK_PT_INFO_MTC_PERIOD_MASK = 11,
	TMK_PT_INFO_TSC_CTC_NUMERATOR = 12,
	TMK_PT_INFO_TSC_CTC_DENOMINATOR = 13,
};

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

bool tmk_pt_time_configure(struct tmk_unit *unit, const char *name, u64 value);

void tmk_pt_time_init(struct tmk_pt_time *time, const struct tmk_unit *unit);

/* Returns whether @packet gave a new value of time->tsc. */
bool tmk_pt_time_update(struct tmk_pt_time *time,
			const struct pt_packet *packet);

#endif /* TMK_SOURCE_PT_TIME_H */
