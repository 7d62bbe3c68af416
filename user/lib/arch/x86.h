/* SPDX-License-Identifier: GPL-2.0-only */
/* The length of an x86 instruction, and how it changes the flow. */
#ifndef TMK_ARCH_X86_H
#define TMK_ARCH_X86_H

#include "util/cursor.h"

enum tmk_x86_kind {
	TMK_X86_PLAIN,
	TMK_X86_PTWRITE,
	TMK_X86_CONDITIONAL,
	TMK_X86_JUMP,
	TMK_X86_CALL,
	TMK_X86_INDIRECT, /* a jump, also a far one */
	TMK_X86_INDIRECT_CALL,
	TMK_X86_RETURN,
	TMK_X86_FAR_CALL, /* also a system call or software interrupt */
	TMK_X86_FAR_RETURN,
	TMK_X86_VM_ENTRY,
	TMK_X86_KINDS
};

struct tmk_x86_insn {
	enum tmk_x86_kind kind;
	unsigned int size;
	s64 distance; /* from its end to the target of a direct branch */
};

/* @bits is 16, 32 or 64. Returns false if @code begins with no known instruction. */
bool tmk_x86_decode(struct tmk_cursor code, unsigned int bits,
		    struct tmk_x86_insn *insn);

#endif /* TMK_ARCH_X86_H */
