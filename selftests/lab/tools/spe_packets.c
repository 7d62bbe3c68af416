// SPDX-License-Identifier: GPL-2.0-only
/* Writes one SPE record. Cache and predictor outcomes are made up. */
#include "tools/spe.h"

enum header {
	PADDING = 0x00,
	OP_OTHER = 0x48,
	OP_MEMORY = 0x49,
	OP_BRANCH = 0x4a,
	EVENTS = 0x52,
	DATA_SOURCE = 0x53,
	CONTEXT_EL1 = 0x64,
	CONTEXT_EL2 = 0x65,
	TIMESTAMP = 0x71,
	TOTAL_LATENCY = 0x98,
	ISSUE_LATENCY = 0x99,
	TRANSLATION_LATENCY = 0x9a,
	PC = 0xb0,
	BRANCH_TARGET = 0xb1,
	DATA_ADDRESS = 0xb2,
};

enum event {
	EXCEPTION = 1 << 0,
	RETIRED = 1 << 1,
	L1D_ACCESS = 1 << 2,
	L1D_REFILL = 1 << 3,
	TLB_ACCESS = 1 << 4,
	NOT_TAKEN = 1 << 6,
	MISPREDICTED = 1 << 7,
};

#define BRANCH_CONDITIONAL 1
#define BRANCH_INDIRECT 2
#define SOURCE_L1D 0
#define SOURCE_L2 8

static void packet(GByteArray *out, enum header header, uint64_t payload)
{
	uint8_t byte = header;

	APPEND(out, byte);
	if (header != PADDING)
		g_byte_array_append(out, (const uint8_t *)&payload,
				    1U << (header >> 4 & 3));
}

/* 56 bits, the exception level, and "non-secure". */
static uint64_t code_address(const struct spe *spe, uint64_t pc)
{
	uint64_t level = pc >> 63 ? MAX(spe->settings.context, 1) : 0;

	return (pc << 8 >> 8) | level << 61 | 1ULL << 63;
}

static bool one_in(const struct spe *spe, int count)
{
	return !g_rand_int_range(spe->random, 0, count);
}

static uint64_t outcome(const struct spe_op *op)
{
	if (!op->insn)
		return 0;
	return RETIRED | (op->insn->flags & INSN_EXCEPTION ? EXCEPTION : 0);
}

static void encode_memory(const struct spe *spe, const struct spe_op *op,
			  GByteArray *out)
{
	bool store = op->insn->flags & INSN_STORE, miss = one_in(spe, 16);

	packet(out, OP_MEMORY, store);
	packet(out, EVENTS,
	       outcome(op) | L1D_ACCESS | TLB_ACCESS | (miss ? L1D_REFILL : 0));
	packet(out, ISSUE_LATENCY, op->latency / 2);
	packet(out, DATA_ADDRESS, op->insn->data);
	packet(out, TRANSLATION_LATENCY, 1);
	if (!store)
		packet(out, DATA_SOURCE, miss ? SOURCE_L2 : SOURCE_L1D);
}

static void encode_branch(const struct spe *spe, const struct spe_op *op,
			  GByteArray *out)
{
	bool conditional = op->site->kind == SITE_CONDITIONAL;
	bool indirect = op->site->kind == SITE_INDIRECT;
	bool fell = conditional && op->next_pc == op->site->pc + op->site->size;
	uint64_t events = outcome(op);

	if (op->insn && fell)
		events |= NOT_TAKEN;
	if (op->insn && (conditional || indirect) && one_in(spe, 32))
		events |= MISPREDICTED;

	packet(out, OP_BRANCH,
	       (conditional ? BRANCH_CONDITIONAL : 0) |
		       (indirect ? BRANCH_INDIRECT : 0));
	packet(out, EVENTS, events);
	if (op->insn && !fell)
		packet(out, BRANCH_TARGET, code_address(spe, op->next_pc));
}

static bool is_branch(const struct log_site *site)
{
	return site->kind == SITE_BRANCH || site->kind == SITE_CONDITIONAL ||
	       site->kind == SITE_INDIRECT;
}

void spe_encode(const struct spe *spe, const struct spe_op *op, GByteArray *out)
{
	int context = spe->settings.context;

	packet(out, PC, code_address(spe, op->site->pc));
	if (context)
		packet(out, context == 1 ? CONTEXT_EL1 : CONTEXT_EL2,
		       op->state->context);

	if (is_branch(op->site)) {
		encode_branch(spe, op, out);
	} else if (op->insn && op->insn->flags & (INSN_LOAD | INSN_STORE)) {
		encode_memory(spe, op, out);
	} else {
		packet(out, OP_OTHER, 0);
		packet(out, EVENTS, outcome(op));
	}

	packet(out, TOTAL_LATENCY, op->latency);
	while (one_in(spe, 4))
		packet(out, PADDING, 0);
	packet(out, TIMESTAMP, op->stamp);
}
