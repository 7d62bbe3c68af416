// SPDX-License-Identifier: GPL-2.0-only
#include "switchmap/switch_callees.h"

#include "arch/a64.h"

#define FILTER_SIZE 65536
#define COMMON_CALLS 100

struct call {
	const struct tmk_symbol *caller; /* may be NULL */
	const struct tmk_symbol *callee;
};

static void add_call(const struct tmk_kernel *kernel, u64 from, u32 insn,
		     GHashTable *callees, GArray *calls)
{
	struct tmk_a64_insn decoded = tmk_a64_decode(insn);
	u64 to = from + (s64)decoded.distance * A64_SIZE;
	struct call call;

	if (decoded.kind != TMK_A64_JUMP && decoded.kind != TMK_A64_CALL)
		return;
	call.callee = tmk_symtab_at(kernel->symbols, to);
	if (!g_hash_table_contains(callees, call.callee) ||
	    call.callee->start != to)
		return;
	call.caller = tmk_symtab_at(kernel->symbols, from);
	g_array_append_val(calls, call);
}

/* The first instruction from @index on that @filter lets pass, or else the end. */
static size_t find_suspect(struct tmk_region text, size_t index,
			   const bool *filter)
{
	u32 base = text.address / A64_SIZE;

#pragma GCC unroll 8
	for (; index < text.size / A64_SIZE; index++)
		if (filter[(base + index + insn_at(text.bytes, index)) %
			   FILTER_SIZE])
			break;
	return index;
}

static GArray *find_calls(const struct tmk_kernel *kernel, GHashTable *callees)
{
	GArray *calls = tmk_array_new(struct call);
	const struct tmk_region *text;
	bool filter[FILTER_SIZE] = {};
	GHashTableIter iter;
	void *callee;

	/* The low bits of a branch target rule out nearly all of the millions of instructions. */
	g_hash_table_iter_init(&iter, callees);
	while (g_hash_table_iter_next(&iter, &callee, NULL))
		filter[((struct tmk_symbol *)callee)->start / A64_SIZE %
		       FILTER_SIZE] = true;

	tmk_array_for_each(text, kernel->text) {
		for (size_t i = 0; (i = find_suspect(*text, i, filter)) <
				   text->size / A64_SIZE;
		     i++)
			add_call(kernel, text->address + i * A64_SIZE,
				 insn_at(text->bytes, i), callees, calls);
	}
	return calls;
}

static void find_common(const GArray *calls, GHashTable *common)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	const struct call *call;

	tmk_array_for_each(call, calls) {
		void *callee = (void *)call->callee;
		int count =
			GPOINTER_TO_INT(g_hash_table_lookup(counts, callee)) +
			1;

		g_hash_table_insert(counts, callee, GINT_TO_POINTER(count));
		if (count == COMMON_CALLS)
			g_hash_table_add(common, callee);
	}
}

void tmk_keep_private_callees(const struct tmk_kernel *kernel,
			      const struct tmk_symbol *root,
			      GHashTable *callees, GHashTable *common)
{
	g_autoptr(GArray) calls = find_calls(kernel, callees);
	const struct call *call;
	bool changed = true;

	find_common(calls, common);
	while (changed) {
		changed = false;
		tmk_array_for_each(call, calls)
			if ((!call->caller ||
			     call->caller->start != root->start) &&
			    !g_hash_table_contains(callees, call->caller))
				changed |= g_hash_table_remove(callees,
							       call->callee);
	}
}
