/* SPDX-License-Identifier: GPL-2.0-only */
/* A64 instructions: how to read one, and how it changes the flow. */
#ifndef TMK_ARCH_A64_H
#define TMK_ARCH_A64_H

#include "util/cursor.h"

#define A64_SIZE 4

#define IS_MSR_SP_EL0(insn) (((insn)&0xffffffe0) == 0xd5184100)
#define IS_KPROBE(insn) ((insn) == 0xd4200080)

/* Those from TMK_A64_JUMP on are always taken. */
enum tmk_a64_kind {
	TMK_A64_PLAIN,
	TMK_A64_WAIT,
	TMK_A64_BARRIER, /* ISB and TSTART, which ETM traces like branches */
	TMK_A64_CONDITIONAL,
	TMK_A64_JUMP,
	TMK_A64_CALL,
	TMK_A64_INDIRECT,
	TMK_A64_INDIRECT_CALL,
	TMK_A64_RETURN,
	TMK_A64_EXCEPTION_RETURN,
	TMK_A64_KINDS
};

struct tmk_a64_insn {
	enum tmk_a64_kind kind;
	s32 distance; /* of a direct branch, in instructions */
};

static inline u32 insn_at(const u8 *code, size_t index)
{
	u32 insn;

	memcpy(&insn, code + index * A64_SIZE, sizeof(insn));
	return le32toh(insn);
}

struct tmk_a64_insn tmk_a64_decode_branch(u32 insn);

static inline struct tmk_a64_insn tmk_a64_decode(u32 insn)
{
	/* Branches and system instructions share one group of encodings. */
	if ((insn & 0x1c000000) != 0x14000000)
		return (struct tmk_a64_insn){ TMK_A64_PLAIN, 0 };
	return tmk_a64_decode_branch(insn);
}

#endif /* TMK_ARCH_A64_H */
