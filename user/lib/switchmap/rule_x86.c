// SPDX-License-Identifier: GPL-2.0-only
/* Finds the store to current_task in an x86-64 kernel's __switch_to(). */
#include "switchmap/rule_draft.h"

#define PREFIX_GS 0x65
#define IS_REX_W(byte) (((byte)&0xf8) == 0x48)
#define OPCODE_STORE 0x89
#define MODRM_MASK 0xc7
#define MODRM_RIP_RELATIVE 0x05
#define MODRM_SIB 0x04
#define SIB_ABSOLUTE 0x25

/* Whether @code is "mov %reg, %gs:variable", in either of its encodings. */
static bool is_per_cpu_store(struct tmk_cursor code, u64 ip, u64 *variable)
{
	size_t left = code.left;
	u8 modrm;

	if (tmk_take_uint(&code, 1) != PREFIX_GS ||
	    !IS_REX_W(tmk_take_uint(&code, 1)) ||
	    tmk_take_uint(&code, 1) != OPCODE_STORE)
		return false;
	modrm = tmk_take_uint(&code, 1) & MODRM_MASK;
	if (modrm != MODRM_RIP_RELATIVE &&
	    (modrm != MODRM_SIB || tmk_take_uint(&code, 1) != SIB_ABSOLUTE))
		return false;
	*variable = (s32)tmk_take_u32(&code);
	if (modrm == MODRM_RIP_RELATIVE)
		*variable += ip + (left - code.left);
	return !code.overrun;
}

/* From Linux 6.2 to 6.14, current_task is the first member of pcpu_hot. */
static bool find_current(const struct tmk_rule_draft *draft, u64 *address)
{
	const GArray *symbols = draft->kernel->symbols;
	const struct tmk_symbol *symbol;

	*address = draft->hook->current;
	if (*address)
		return true;
	symbol = tmk_symtab_named(symbols, "current_task") ?:
			 tmk_symtab_named(symbols, "pcpu_hot");
	*address = symbol ? symbol->start : 0;
	return symbol;
}

bool tmk_rule_read_x86(struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *function = draft->fns[TMK_FN_SWITCH_TO];
	struct tmk_cursor code =
		tmk_kernel_code(draft->kernel, function->start);
	u64 current = 0, variable, store = 0, stores = 0;
	bool named = code.left && find_current(draft, &current);

	for (u64 ip = function->start; ip < function->end && code.left; ip++) {
		if (is_per_cpu_store(code, ip, &variable) &&
		    (!named || variable == current)) {
			store = ip;
			stores++;
		}
		tmk_take(&code, 1);
	}
	if (stores == 1)
		draft->rule->switch_ip = store;
	return stores == 1;
}
