// SPDX-License-Identifier: GPL-2.0-only
#include "source/pt_config.h"

#define MTC_PERIOD_SHIFT 14
#define MTC_PERIOD_MASK (0xfULL << MTC_PERIOD_SHIFT)

static void set_config(struct tmk_unit *unit, u64 mask, u64 value)
{
	unit->config = (unit->config & ~mask) | (value & mask);
}

bool tmk_pt_configure(struct tmk_unit *unit, const char *name, u64 value)
{
	if (!strcmp(name, "mtc_period")) {
		tmk_unit_set_word(unit, TMK_PT_INFO_MTC_PERIOD_MASK,
				  MTC_PERIOD_MASK);
		set_config(unit, MTC_PERIOD_MASK, value << MTC_PERIOD_SHIFT);
	} else if (!strcmp(name, "tsc_ctc_n")) {
		tmk_unit_set_word(unit, TMK_PT_INFO_TSC_CTC_NUMERATOR, value);
	} else if (!strcmp(name, "tsc_ctc_d")) {
		tmk_unit_set_word(unit, TMK_PT_INFO_TSC_CTC_DENOMINATOR, value);
	} else if (!strcmp(name, "cyc")) {
		set_config(unit, TMK_PT_CONFIG_CYC,
			   value ? TMK_PT_CONFIG_CYC : 0);
	} else if (!strcmp(name, "filtered")) {
		tmk_unit_set_word(unit, TMK_PT_INFO_FILTER_SIZE, value);
	} else if (!strcmp(name, "user_only")) {
		unit->user_only = value;
	} else {
		return false;
	}
	return true;
}
