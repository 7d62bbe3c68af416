// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>

#include "tools/x86.h"

static bool is_prefix(uint8_t byte)
{
	switch (byte) {
	case 0x26: /* segments */
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f: /* REX */
	case 0x64 ... 0x67: /* segments and sizes */
	case 0xf0: /* lock */
	case 0xf2 ... 0xf3: /* rep */
		return true;
	default:
		return false;
	}
}

static unsigned int reg_field(uint8_t modrm)
{
	return modrm >> 3 & 7;
}

static enum x86_class classify_0f(const uint8_t *opcode)
{
	switch (opcode[0]) {
	case 0x05: /* syscall */
	case 0x07: /* sysret */
	case 0x34 ... 0x35: /* sysenter, sysexit */
		return X86_INDIRECT_JUMP;
	case 0x22:
		return reg_field(opcode[1]) == 3 ? X86_MOV_CR3 : X86_OTHER;
	case 0x80 ... 0x8f:
		return X86_CONDITIONAL;
	default:
		return X86_OTHER;
	}
}

static enum x86_class classify_ff(uint8_t modrm)
{
	switch (reg_field(modrm)) {
	case 2:
		return X86_INDIRECT_CALL;
	case 3 ... 5:
		return X86_INDIRECT_JUMP;
	default:
		return X86_OTHER;
	}
}

enum x86_class x86_classify(const struct log_site *site)
{
	const uint8_t *opcode = site->bytes;

	while (is_prefix(*opcode))
		opcode++;
	switch (*opcode) {
	case 0x0f:
		return classify_0f(opcode + 1);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return X86_CONDITIONAL;
	case 0xc2 ... 0xc3:
		return X86_RETURN;
	case 0xca ... 0xcb: /* far return */
	case 0xcf: /* iret */
		return X86_INDIRECT_JUMP;
	case 0xe8:
		return X86_CALL;
	case 0xe9:
	case 0xeb:
		return X86_JUMP;
	case 0xff:
		return classify_ff(opcode[1]);
	default:
		return X86_OTHER;
	}
}
