// SPDX-License-Identifier: GPL-2.0-only
#include "arch/a64.h"

static struct tmk_a64_insn direct(enum tmk_a64_kind kind, u32 insn, int low,
				  int bits)
{
	return (struct tmk_a64_insn){ kind, (s32)(insn << (32 - low - bits)) >>
						    (32 - bits) };
}

static enum tmk_a64_kind system_kind(u32 insn)
{
	if ((insn & 0xfffff0ff) == 0xd50330df ||
	    (insn & 0xffffffe0) == 0xd5233060)
		return TMK_A64_BARRIER;
	if ((insn & 0xffffffdf) == 0xd503205f ||
	    (insn & 0xffffffc0) == 0xd5031000)
		return TMK_A64_WAIT;
	return TMK_A64_PLAIN;
}

static enum tmk_a64_kind indirect_kind(u32 insn)
{
	switch (insn >> 21 & 7) {
	case 1:
		return TMK_A64_INDIRECT_CALL;
	case 2:
		return TMK_A64_RETURN;
	case 4:
		return TMK_A64_EXCEPTION_RETURN;
	default:
		return TMK_A64_INDIRECT;
	}
}

struct tmk_a64_insn tmk_a64_decode_branch(u32 insn)
{
	switch (insn >> 24) {
	case 0x14 ... 0x17: /* B */
		return direct(TMK_A64_JUMP, insn, 0, 26);
	case 0x94 ... 0x97: /* BL */
		return direct(TMK_A64_CALL, insn, 0, 26);
	case 0x34 ... 0x35: /* CBZ, CBNZ */
	case 0xb4 ... 0xb5:
	case 0x54: /* B.cond, BC.cond */
		return direct(TMK_A64_CONDITIONAL, insn, 5, 19);
	case 0x36 ... 0x37: /* TBZ, TBNZ */
	case 0xb6 ... 0xb7:
		return direct(TMK_A64_CONDITIONAL, insn, 5, 14);
	case 0x74 ... 0x75: /* CB<cc> */
	case 0xf4 ... 0xf5:
		return direct(TMK_A64_CONDITIONAL, insn, 5, 9);
	case 0x55: /* RETAASPPC, RETABSPPC */
		return (struct tmk_a64_insn){ TMK_A64_RETURN, 0 };
	case 0xd6 ... 0xd7: /* BR, BLR, RET, ERET, and with authentication */
		return (struct tmk_a64_insn){ indirect_kind(insn), 0 };
	case 0xd5:
		return (struct tmk_a64_insn){ system_kind(insn), 0 };
	default:
		return (struct tmk_a64_insn){ TMK_A64_PLAIN, 0 };
	}
}
