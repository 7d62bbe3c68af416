/* SPDX-License-Identifier: GPL-2.0-only */
/* How a PT unit was set up. */
#ifndef TMK_SOURCE_PT_CONFIG_H
#define TMK_SOURCE_PT_CONFIG_H

#include "base/trace.h"

/* Words of perf's AUXTRACE_INFO record. */
enum tmk_pt_info {
	TMK_PT_INFO_PMU_TYPE = 0,
	TMK_PT_INFO_MTC_PERIOD_MASK = 11,
	TMK_PT_INFO_TSC_CTC_NUMERATOR = 12,
	TMK_PT_INFO_TSC_CTC_DENOMINATOR = 13,
	TMK_PT_INFO_FILTER_SIZE = 16,
};

#define TMK_PT_CONFIG_CYC BIT(1)

/* A setting for raw buffers. False if there is no such name. */
bool tmk_pt_configure(struct tmk_unit *unit, const char *name, u64 value);

#endif /* TMK_SOURCE_PT_CONFIG_H */
