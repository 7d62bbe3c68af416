/* SPDX-License-Identifier: GPL-2.0-only */
/* An instruction of this machine, as far as it matters for placing a uprobe. */
#ifndef TMK_ARCH_NATIVE_H
#define TMK_ARCH_NATIVE_H

#include "util/cursor.h"

/* Those from TMK_INSN_JUMP on never go on to the next instruction. */
enum tmk_insn_kind {
	TMK_INSN_PLAIN,
	TMK_INSN_LOAD_EXCLUSIVE,
	TMK_INSN_STORE_EXCLUSIVE,
	TMK_INSN_CALL,
	TMK_INSN_INDIRECT_CALL,
	TMK_INSN_CONDITIONAL,
	TMK_INSN_JUMP,
	TMK_INSN_INDIRECT,
	TMK_INSN_RETURN,
	TMK_INSN_TRAP,
};

struct tmk_insn {
	u64 address;
	u64 target; /* of a direct branch or call */
	u64 operand; /* an address of data that is given relative to the instruction */
	enum tmk_insn_kind kind;
	u8 size;
	bool can_probe; /* every kernel from 5.10 on steps or emulates it correctly */
	bool moves_stack; /* known only where @can_probe is false */
};

/* DWARF's number for the stack pointer, and the CFA's offset from it at a function's entry. */
#ifdef __aarch64__
#define TMK_DWARF_SP 31
#define TMK_ENTRY_CFA 0
#else
#define TMK_DWARF_SP 7
#define TMK_ENTRY_CFA 8
#endif

/* Returns false if @code, which is at @address, begins with no known instruction. */
bool tmk_insn_decode(struct tmk_cursor code, u64 address,
		     struct tmk_insn *insn);

/*
 * A quick test of whether a call at @address would go to the result, or through
 * a pointer there. @code need not begin at an instruction. 0 if it is no call.
 */
u64 tmk_insn_guess_callee(struct tmk_cursor code, u64 address);

#endif /* TMK_ARCH_NATIVE_H */
