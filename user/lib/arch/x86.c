// SPDX-License-Identifier: GPL-2.0-only
/* Zydis does the work. The rest is for instructions that are newer than it. */
#include "arch/x86.h"

#include <Zydis/Zydis.h>

#define MAX_SIZE ZYDIS_MAX_INSTRUCTION_LENGTH

#define ESCAPE 0x0f
#define REX 0x40
#define REX_W 0x08
#define REX2 0xd5
#define REX2_ESCAPED 0x80
#define VEX3 0xc4
#define EVEX 0x62
#define EVEX_MAP_LEGACY 4
#define OPCODE_LOAD 0x8b
#define OPCODE_JMPABS 0xa1
#define JMPABS_SIZE 11

static bool ask_zydis(const u8 *bytes, size_t size, unsigned int bits,
		      ZydisDecodedInstruction *decoded)
{
	ZydisDecoder decoder;

	if (bits == 64)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
				 ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder,
				 bits == 32 ?
					 ZYDIS_MACHINE_MODE_LONG_COMPAT_32 :
					 ZYDIS_MACHINE_MODE_LONG_COMPAT_16,
				 ZYDIS_STACK_WIDTH_32);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
							  size, decoded));
}

static enum tmk_x86_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	bool is_far = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	bool is_direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? TMK_X86_JUMP : TMK_X86_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
		if (is_far)
			return TMK_X86_FAR_CALL;
		return is_direct ? TMK_X86_CALL : TMK_X86_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return is_far ? TMK_X86_FAR_RETURN : TMK_X86_RETURN;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_INTO:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_VMCALL:
		return TMK_X86_FAR_CALL;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_RSM:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UIRET:
		return TMK_X86_FAR_RETURN;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return TMK_X86_VM_ENTRY;
	case ZYDIS_MNEMONIC_PTWRITE:
		return TMK_X86_PTWRITE;
	case ZYDIS_MNEMONIC_XBEGIN:
		/* Only an aborted transaction goes to the target, and the trace reports that. */
		return TMK_X86_PLAIN;
	default:
		return is_direct ? TMK_X86_CONDITIONAL : TMK_X86_PLAIN;
	}
}

static bool decode_known(const u8 *bytes, size_t size, unsigned int bits,
			 struct tmk_x86_insn *insn)
{
	ZydisDecodedInstruction decoded;

	if (!ask_zydis(bytes, size, bits, &decoded))
		return false;
	*insn = (struct tmk_x86_insn){ kind_of(&decoded), decoded.length,
				       decoded.raw.imm[0].value.s };
	return true;
}

/*
 * Decodes an instruction with APX's REX2 prefix as its twin with REX, which differs
 * only in registers.
 */
static bool decode_rex2(const u8 *bytes, size_t prefixes,
			struct tmk_x86_insn *insn)
{
	const u8 *rex2 = bytes + prefixes;
	u8 older[MAX_SIZE + 2];

	if (!(rex2[1] & (REX2_ESCAPED | REX_W)) && rex2[2] == OPCODE_JMPABS) {
		*insn = (struct tmk_x86_insn){ TMK_X86_INDIRECT,
					       prefixes + JMPABS_SIZE, 0 };
		return true;
	}
	/* The processor ignores a REX prefix that another follows. */
	memcpy(older, bytes, sizeof(older));
	older[prefixes] = REX | (rex2[1] & REX_W);
	older[prefixes + 1] = rex2[1] & REX2_ESCAPED ? ESCAPE : older[prefixes];
	return decode_known(older, MAX_SIZE, 64, insn);
}

/* The size of ModRM, SIB and displacement, which all instructions encode alike. */
static unsigned int operand_size(const u8 *modrm)
{
	ZydisDecodedInstruction decoded = {};
	u8 load[MAX_SIZE] = { OPCODE_LOAD };

	memcpy(load + 1, modrm, sizeof(load) - 1);
	ask_zydis(load, sizeof(load), 64, &decoded);
	return decoded.length - 1;
}

/* APX has copies of the old integer instructions in map 4. */
static unsigned int legacy_immediate_size(const u8 *evex)
{
	unsigned int full = (evex[2] & 0x83) == 1 ? 2 : 4;
	bool is_test = !(evex[5] & 0x30);

	switch (evex[4]) {
	case 0x24:
	case 0x2c:
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 1;
	case 0x69:
	case 0x81:
		return full;
	case 0xf6:
		return is_test;
	case 0xf7:
		return is_test ? full : 0;
	default:
		return 0;
	}
}

static unsigned int immediate_size(unsigned int map, u8 opcode)
{
	if (map == 1)
		return (opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
		       (opcode >= 0xc4 && opcode <= 0xc6);
	return map == 3 ? 1 : map == 7 ? 4 : 0;
}

/* These encodings hold no branch, and tell their own length. 0 for all others. */
static unsigned int regular_size(const u8 *b)
{
	unsigned int map = b[1] & (b[0] == EVEX ? 0x07 : 0x1f);

	if (b[0] == EVEX && map == EVEX_MAP_LEGACY)
		return 5 + operand_size(b + 5) + legacy_immediate_size(b);
	if (b[0] == EVEX && map)
		return 5 + operand_size(b + 5) + immediate_size(map, b[4]);
	if (b[0] == VEX3 && map > 1 && map < 8)
		return 4 + operand_size(b + 4) + immediate_size(map, b[3]);
	if (b[0] == ESCAPE && (b[1] == 0x38 || b[1] == 0x3a))
		return 3 + operand_size(b + 3) + (b[1] == 0x3a);
	if (b[0] == ESCAPE && b[1] <= 0x01)
		return 2 + operand_size(b + 2);
	return 0;
}

static size_t count_prefixes(const u8 *bytes)
{
	size_t count = 0;

	while (count < MAX_SIZE && bytes[count] &&
	       ((bytes[count] & 0xf0) == REX ||
		strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3",
		       bytes[count])))
		count++;
	return count;
}

static bool decode_new(struct tmk_cursor code, struct tmk_x86_insn *insn)
{
	u8 bytes[3 * MAX_SIZE];
	size_t prefixes;

	tmk_copy_padded(code, bytes, sizeof(bytes));
	prefixes = count_prefixes(bytes);
	if (bytes[prefixes] == REX2)
		return decode_rex2(bytes, prefixes, insn);
	*insn = (struct tmk_x86_insn){
		TMK_X86_PLAIN, prefixes + regular_size(bytes + prefixes), 0
	};
	return insn->size > prefixes;
}

/* FRED's ERETU and ERETS are CLAC with a prefix. */
static bool is_event_return(struct tmk_cursor code)
{
	return (tmk_take_u32(&code) | 1) == 0xca010ff3;
}

bool tmk_x86_decode(struct tmk_cursor code, unsigned int bits,
		    struct tmk_x86_insn *insn)
{
	if (bits == 64 && is_event_return(code)) {
		*insn = (struct tmk_x86_insn){ TMK_X86_FAR_RETURN, sizeof(u32),
					       0 };
		return true;
	}
	if (decode_known(code.pos, code.left, bits, insn))
		return true;
	return bits == 64 && decode_new(code, insn) &&
	       insn->size <= MIN(code.left, MAX_SIZE);
}
