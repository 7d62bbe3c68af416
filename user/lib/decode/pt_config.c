// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_config.h"

#define MTC_PERIOD_SHIFT 14
#define MTC_PERIOD_MASK (0xfULL << MTC_PERIOD_SHIFT)

static u32 errata_of_family_6(u64 model)
{
	switch (model) {
	case 0x3d: /* Broadwell */
	case 0x47:
	case 0x4f:
	case 0x56:
		return TMK_PT_BDM64;
	case 0x5c: /* Goldmont */
	case 0x5f:
		return TMK_PT_APL12;
	case 0x4e: /* Skylake to Comet Lake */
	case 0x5e:
	case 0x8e:
	case 0x9e:
	case 0xa5:
	case 0xa6:
		return TMK_PT_SKD007 | TMK_PT_SKD022;
	case 0x55: /* Xeons from Skylake to Granite Rapids */
	case 0x6a:
	case 0x6c:
	case 0x8f:
	case 0xad:
	case 0xae:
	case 0xcf:
		return TMK_PT_SKZ84 | TMK_PT_SKD022;
	case 0x7a: /* Atoms from Goldmont Plus on */
	case 0x86:
	case 0x96:
	case 0x9c:
	case 0xaf:
	case 0xb6:
	case 0xdd:
		return 0;
	default:
		return TMK_PT_SKD022;
	}
}

u32 tmk_pt_errata(const struct tmk_unit *unit)
{
	g_auto(GStrv) parts = g_strsplit(unit->cpuid, ",", 0);

	if (g_strv_length(parts) < 3)
		return 0;
	if (!strcmp(parts[1], "6"))
		return errata_of_family_6(g_ascii_strtoull(parts[2], NULL, 10));
	/* Family 19 is that of the later Xeons. */
	return TMK_PT_SKD022 | (strcmp(parts[1], "19") ? 0 : TMK_PT_SKZ84);
}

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
	} else if (!strcmp(name, "model")) {
		g_snprintf(unit->cpuid, sizeof(unit->cpuid),
			   "GenuineIntel,6,%" PRIu64 ",0", value);
	} else if (!strcmp(name, "user_only")) {
		unit->user_only = value;
	} else {
		return false;
	}
	return true;
}
