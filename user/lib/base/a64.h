/* SPDX-License-Identifier: GPL-2.0-only */
/* A64 instructions: how to read one, and those that the address rule knows. */
#ifndef TMK_BASE_A64_H
#define TMK_BASE_A64_H

#include <endian.h>

#include "base/types.h"

#define A64_SIZE 4

#define IS_B(insn) (((insn)&0xfc000000) == 0x14000000)
#define IS_BL(insn) (((insn)&0xfc000000) == 0x94000000)
#define IS_B_COND_OR_CBZ(insn) \
	(((insn)&0xff000000) == 0x54000000 || ((insn)&0x7e000000) == 0x34000000)
#define IS_TBZ(insn) (((insn)&0x7e000000) == 0x36000000)
/* br, ret and eret, with or without pointer authentication; not blr. */
#define IS_BR_OR_RET(insn) (((insn)&0xfe200000) == 0xd6000000)
#define IS_MSR_SP_EL0(insn) (((insn)&0xffffffe0) == 0xd5184100)
#define IS_KPROBE(insn) ((insn) == 0xd4200080)

static inline u32 insn_at(const u8 *code, size_t index)
{
	u32 insn;

	memcpy(&insn, code + index * A64_SIZE, sizeof(insn));
	return le32toh(insn);
}

static inline s64 signed_field(u32 insn, int low, int bits)
{
	return (s32)(insn << (32 - low - bits)) >> (32 - bits);
}

/* In instructions. Zero if @insn is no direct branch. */
static inline s64 branch_distance(u32 insn)
{
	if (IS_B(insn) || IS_BL(insn))
		return signed_field(insn, 0, 26);
	if (IS_B_COND_OR_CBZ(insn))
		return signed_field(insn, 5, 19);
	return IS_TBZ(insn) ? signed_field(insn, 5, 14) : 0;
}

#endif /* TMK_BASE_A64_H */
