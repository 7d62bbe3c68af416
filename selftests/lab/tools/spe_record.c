// SPDX-License-Identifier: GPL-2.0-only
/* Writes one SPE record. Cache and predictor outcomes are made up. */
#include "selftests/encode/spe.h"
#include "tools/spe.h"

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

static uint64_t code_address(const struct spe *spe, uint64_t pc)
{
	uint64_t level = pc >> 63 ? MAX(spe->settings.context, 1) : 0;

	return spe_address(pc, level);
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

	spe_put(out, SPE_LOAD_STORE, store);
	spe_put(out, SPE_EVENTS,
		outcome(op) | L1D_ACCESS | TLB_ACCESS |
			(miss ? L1D_REFILL : 0));
	spe_put(out, SPE_ISSUE_LATENCY, op->latency / 2);
	spe_put(out, SPE_DATA_ADDRESS, op->insn->data);
	spe_put(out, SPE_TRANSLATION_LATENCY, 1);
	if (!store)
		spe_put(out, SPE_DATA_SOURCE, miss ? SOURCE_L2 : SOURCE_L1D);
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

	spe_put(out, SPE_BRANCH,
		(conditional ? BRANCH_CONDITIONAL : 0) |
			(indirect ? BRANCH_INDIRECT : 0));
	spe_put(out, SPE_EVENTS, events);
	if (op->insn && !fell)
		spe_put(out, SPE_TARGET, code_address(spe, op->next_pc));
}

static bool is_branch(const struct log_site *site)
{
	return site->kind == SITE_BRANCH || site->kind == SITE_CONDITIONAL ||
	       site->kind == SITE_INDIRECT;
}

void spe_encode(const struct spe *spe, const struct spe_op *op, GByteArray *out)
{
	int context = spe->settings.context;

	spe_put(out, SPE_PC, code_address(spe, op->site->pc));
	if (context)
		spe_put(out, context == 1 ? SPE_CONTEXT_EL1 : SPE_CONTEXT_EL2,
			op->state->context);

	if (is_branch(op->site)) {
		encode_branch(spe, op, out);
	} else if (op->insn && op->insn->flags & (INSN_LOAD | INSN_STORE)) {
		encode_memory(spe, op, out);
	} else {
		spe_put(out, SPE_OTHER, 0);
		spe_put(out, SPE_EVENTS, outcome(op));
	}

	spe_put(out, SPE_TOTAL_LATENCY, op->latency);
	while (one_in(spe, 4))
		spe_put(out, SPE_PAD, 0);
	spe_put(out, SPE_TIMESTAMP, op->stamp);
}
