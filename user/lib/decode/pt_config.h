/* SPDX-License-Identifier: GPL-2.0-only */
/* How a PT unit was set up. */
#ifndef TMK_DECODE_PT_CONFIG_H
#define TMK_DECODE_PT_CONFIG_H

#include "model/trace.h"

/* Words of perf's AUXTRACE_INFO record. */
enum tmk_pt_info {
	TMK_PT_INFO_PMU_TYPE = 0,
	TMK_PT_INFO_MTC_PERIOD_MASK = 11,
	TMK_PT_INFO_TSC_CTC_NUMERATOR = 12,
	TMK_PT_INFO_TSC_CTC_DENOMINATOR = 13,
	TMK_PT_INFO_FILTER_SIZE = 16,
	TMK_PT_INFO_FILTER = 17,
};

#define TMK_PT_CONFIG_CYC BIT(1)

/* Errata that change what the packets mean, by Intel's names. */
#define TMK_PT_BDM64 BIT(0) /* the branch before an abort may be false */
#define TMK_PT_SKD007 BIT(1) /* an OVF may cut a CYC short */
#define TMK_PT_SKD022 BIT(2) /* a VM entry that stops the trace has a FUP */
#define TMK_PT_SKZ84 BIT(3) /* a guest's TMA is false, and a byte too long */
#define TMK_PT_APL12 BIT(4) /* an OVF has a FUP even while tracing is off */

/* Those of the CPU that perf recorded. */
u32 tmk_pt_errata(const struct tmk_unit *unit);

/* A setting for raw buffers. False if there is no such name. */
bool tmk_pt_configure(struct tmk_unit *unit, const char *name, u64 value);

#endif /* TMK_DECODE_PT_CONFIG_H */
