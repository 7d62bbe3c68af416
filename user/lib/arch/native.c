// SPDX-License-Identifier: GPL-2.0-only
#include "arch/native.h"

#if defined(__aarch64__)

#include "arch/a64.h"

#define IS_BRANCH_OR_SYSTEM(word) (((word)&0x1c000000) == 0x14000000)
#define IS_PLAIN_BR_BLR_RET(word) (((word)&0xff9ffc1f) == 0xd61f0000)
#define IS_BLR_X30(word) ((word) == 0xd63f03c0)
#define IS_NEW_CONDITIONAL(word) \
	(((word)&0xff000010) == 0x54000010 || ((word)&0x7e000000) == 0x74000000)
#define IS_NOP(word) ((word) == 0xd503201f)
#define IS_BTI(word) (((word)&0xffffff3f) == 0xd503241f)
#define IS_PACISP(word) (((word)&0xffffffbf) == 0xd503233f)
#define IS_LITERAL_LOAD(word) (((word)&0x3b000000) == 0x18000000)
#define IS_EXCLUSIVE(word) (((word)&0x3f800000) == 0x08000000)
#define IS_MEMORY_COPY_OR_SET(word) (((word)&0x3b200c00) == 0x19000400)
#define IS_BRK_OR_UDF(word) \
	(((word)&0xffe0001f) == 0xd4200000 || !((word) >> 16))
#define IS_ADRP(word) (((word)&0x9f000000) == 0x90000000)
#define IS_LDR_X(word) (((word)&0xffc00000) == 0xf9400000)
#define EXCLUSIVE_LOAD BIT(22)

/* How many instructions a compiler may put between an ADRP and its load. */
#define MAX_LOAD_DISTANCE 16

static enum tmk_insn_kind kind_of(u32 word, enum tmk_a64_kind kind)
{
	static const enum tmk_insn_kind kinds[TMK_A64_KINDS] = {
		[TMK_A64_CONDITIONAL] = TMK_INSN_CONDITIONAL,
		[TMK_A64_JUMP] = TMK_INSN_JUMP,
		[TMK_A64_CALL] = TMK_INSN_CALL,
		[TMK_A64_INDIRECT] = TMK_INSN_INDIRECT,
		[TMK_A64_INDIRECT_CALL] = TMK_INSN_INDIRECT_CALL,
		[TMK_A64_RETURN] = TMK_INSN_RETURN,
		[TMK_A64_EXCEPTION_RETURN] = TMK_INSN_TRAP,
	};

	if (IS_EXCLUSIVE(word))
		return word & EXCLUSIVE_LOAD ? TMK_INSN_LOAD_EXCLUSIVE :
					       TMK_INSN_STORE_EXCLUSIVE;
	return IS_BRK_OR_UDF(word) ? TMK_INSN_TRAP : kinds[kind];
}

static bool can_probe(u32 word, bool is_direct)
{
	if (is_direct)
		return !IS_NEW_CONDITIONAL(word);
	if (IS_BRANCH_OR_SYSTEM(word))
		return (IS_PLAIN_BR_BLR_RET(word) && !IS_BLR_X30(word)) ||
		       IS_NOP(word) || IS_BTI(word) || IS_PACISP(word);
	return !IS_LITERAL_LOAD(word) && !IS_EXCLUSIVE(word) &&
	       !IS_MEMORY_COPY_OR_SET(word) && !IS_BRK_OR_UDF(word);
}

/* The address from which the load that follows this ADRP reads, or 0. */
static u64 loaded_through(struct tmk_cursor code, u64 address)
{
	u32 adrp = insn_at(code.pos, 0);
	s64 pages = (s64)((s32)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);

	for (size_t i = 1; i < MIN(code.left / A64_SIZE, MAX_LOAD_DISTANCE);
	     i++) {
		u32 load = insn_at(code.pos, i);

		if (IS_LDR_X(load) && (load >> 5 & 31) == (adrp & 31))
			return (address & ~0xfffULL) + pages * 4096 +
			       (load >> 10 & 0xfff) * sizeof(u64);
	}
	return 0;
}

bool tmk_insn_decode(struct tmk_cursor code, u64 address, struct tmk_insn *insn)
{
	struct tmk_a64_insn decoded;
	bool is_direct;
	u32 word;

	if (code.left < A64_SIZE || address % A64_SIZE)
		return false;
	word = insn_at(code.pos, 0);
	decoded = tmk_a64_decode(word);
	is_direct = decoded.kind >= TMK_A64_CONDITIONAL &&
		    decoded.kind <= TMK_A64_CALL;
	*insn = (struct tmk_insn){
		.address = address,
		.target = is_direct ?
				  address + (s64)decoded.distance * A64_SIZE :
				  0,
		.operand = IS_ADRP(word) ? loaded_through(code, address) : 0,
		.kind = kind_of(word, decoded.kind),
		.size = A64_SIZE,
		.can_probe = can_probe(word, is_direct),
	};
	return true;
}

u64 tmk_insn_guess_callee(struct tmk_cursor code, u64 address)
{
	struct tmk_insn insn;

	if (!tmk_insn_decode(code, address, &insn))
		return 0;
	return insn.kind == TMK_INSN_CALL ? insn.target : insn.operand;
}

#elif defined(TMK_HAVE_LIBIPT)

#include <Zydis/Zydis.h>

#include "arch/x86.h"

#define CALL 0xe8
#define CALL_THROUGH_RIP "\xff\x15"

/* Kernels take some VEX and EVEX instructions for the jumps with the same opcode. */
static bool can_probe(const ZydisDecodedInstruction *decoded)
{
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	for (int i = 0; i < decoded->raw.prefix_count; i++) {
		u8 prefix = decoded->raw.prefixes[i].value;

		if (strchr("\x26\x2e\x36\x3e\xf0", prefix) ||
		    (prefix == 0x66 && decoded->meta.branch_type))
			return false;
	}
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSTEM:
	case ZYDIS_CATEGORY_FLAGOP:
		return false;
	default:
		/* They also take an XCHG of RAX and R8 for a NOP. */
		return decoded->mnemonic != ZYDIS_MNEMONIC_XCHG &&
		       decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN;
	}
}

static void read_operands(const ZydisDecodedOperand *operands, int count,
			  struct tmk_insn *insn)
{
	for (const ZydisDecodedOperand *op = operands; count--; op++) {
		if (op->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    op->mem.base == ZYDIS_REGISTER_RIP)
			insn->operand =
				insn->address + insn->size + op->mem.disp.value;
		if (op->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    op->reg.value == ZYDIS_REGISTER_RSP &&
		    op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			insn->moves_stack = true;
	}
}

/* An instruction that is newer than Zydis is not probed, and may move the stack. */
static void add_details(struct tmk_cursor code, struct tmk_insn *insn)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	insn->moves_stack = !ZYAN_SUCCESS(ZydisDecoderDecodeFull(
		&decoder, code.pos, code.left, &decoded, operands));
	if (insn->moves_stack)
		return;
	read_operands(operands, decoded.operand_count, insn);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_UD2 ||
	    decoded.mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    decoded.mnemonic == ZYDIS_MNEMONIC_HLT)
		insn->kind = TMK_INSN_TRAP;
	insn->can_probe = insn->kind != TMK_INSN_TRAP && can_probe(&decoded);
}

bool tmk_insn_decode(struct tmk_cursor code, u64 address, struct tmk_insn *insn)
{
	static const enum tmk_insn_kind kinds[TMK_X86_KINDS] = {
		[TMK_X86_CONDITIONAL] = TMK_INSN_CONDITIONAL,
		[TMK_X86_JUMP] = TMK_INSN_JUMP,
		[TMK_X86_CALL] = TMK_INSN_CALL,
		[TMK_X86_INDIRECT] = TMK_INSN_INDIRECT,
		[TMK_X86_INDIRECT_CALL] = TMK_INSN_INDIRECT_CALL,
		[TMK_X86_RETURN] = TMK_INSN_RETURN,
		[TMK_X86_FAR_RETURN] = TMK_INSN_TRAP,
	};
	struct tmk_x86_insn decoded;

	if (!tmk_x86_decode(code, 64, &decoded))
		return false;
	*insn = (struct tmk_insn){ .address = address,
				   .kind = kinds[decoded.kind],
				   .size = decoded.size };
	if (decoded.kind >= TMK_X86_CONDITIONAL && decoded.kind <= TMK_X86_CALL)
		insn->target = address + decoded.size + decoded.distance;
	add_details(code, insn);
	return true;
}

u64 tmk_insn_guess_callee(struct tmk_cursor code, u64 address)
{
	size_t opcode_size = 1;

	if (code.left <= sizeof(u32))
		return 0;
	if (!memcmp(code.pos, CALL_THROUGH_RIP, 2))
		opcode_size = 2;
	else if (*code.pos != CALL)
		return 0;
	tmk_take(&code, opcode_size);
	return address + opcode_size + sizeof(u32) + (s32)tmk_take_u32(&code);
}

#else

bool tmk_insn_decode(struct tmk_cursor code, u64 address, struct tmk_insn *insn)
{
	return false;
}

u64 tmk_insn_guess_callee(struct tmk_cursor code, u64 address)
{
	return 0;
}

#endif
