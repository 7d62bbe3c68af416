// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/helpers.h"

#include <pthread.h>

#include "base/a64.h"

#define FILTER_SIZE 16384
#define STRETCH_INSNS 65536

struct tmk_helpers {
	const struct tmk_kernel *kernel;
	u64 root;
	pthread_mutex_t lock;
	GHashTable *starts; /* of those that may still be private */
	bool filter[FILTER_SIZE]; /* the same by their low bits, and more */
	GArray *calls; /* of them, in the text that has been read */
	unsigned int region; /* where reading goes on */
	size_t index;
};

struct call {
	const struct tmk_symbol *caller; /* may be NULL */
	u64 callee;
};

struct tmk_helpers *tmk_helpers_create(const struct tmk_kernel *kernel,
				       const struct tmk_symbol *root,
				       GHashTable *callees)
{
	struct tmk_helpers *helpers = g_new0(struct tmk_helpers, 1);
	GHashTableIter iter;
	void *callee;

	helpers->kernel = kernel;
	helpers->root = root->start;
	helpers->starts = g_hash_table_new(g_int64_hash, g_int64_equal);
	helpers->calls = tmk_array_new(struct call);
	pthread_mutex_init(&helpers->lock, NULL);
	g_hash_table_iter_init(&iter, callees);
	while (g_hash_table_iter_next(&iter, &callee, NULL)) {
		u64 *start = &((struct tmk_symbol *)callee)->start;

		g_hash_table_add(helpers->starts, start);
		helpers->filter[*start / A64_SIZE % FILTER_SIZE] = true;
	}
	return helpers;
}

void tmk_helpers_destroy(struct tmk_helpers *helpers)
{
	g_hash_table_unref(helpers->starts);
	g_array_unref(helpers->calls);
	g_free(helpers);
}

static void add_call(struct tmk_helpers *helpers, u64 from, u32 insn)
{
	struct call call = { .callee =
				     from + branch_distance(insn) * A64_SIZE };

	if ((!IS_B(insn) && !IS_BL(insn)) ||
	    !g_hash_table_contains(helpers->starts, &call.callee))
		return;
	call.caller = tmk_symtab_at(helpers->kernel->symbols, from);
	g_array_append_val(helpers->calls, call);
}

/* Finds the direct branches to helpers in some more text, if there is any. */
static bool read_stretch(struct tmk_helpers *helpers)
{
	const GArray *text = helpers->kernel->text;
	struct tmk_region region;
	size_t count, end;
	u32 base;

	if (helpers->region == text->len)
		return false;
	region = g_array_index(text, struct tmk_region, helpers->region);
	count = region.size / A64_SIZE;
	base = region.address / A64_SIZE;
	end = MIN(count, helpers->index + STRETCH_INSNS);

/* Millions of instructions: the low bits rule out nearly all. */
#pragma GCC unroll 4
	for (size_t i = helpers->index; i < end; i++) {
		u32 insn = insn_at(region.bytes, i);

		if (G_UNLIKELY(
			    helpers->filter[(base + i + insn) % FILTER_SIZE]))
			add_call(helpers, region.address + i * A64_SIZE, insn);
	}
	helpers->index = end < count ? end : 0;
	helpers->region += end == count;
	return true;
}

static bool is_outsider(const struct tmk_helpers *helpers,
			const struct tmk_symbol *caller)
{
	return !caller ||
	       (caller->start != helpers->root &&
		!g_hash_table_contains(helpers->starts, &caller->start));
}

static void drop_shared(struct tmk_helpers *helpers)
{
	const struct call *call;
	bool changed = true;

	while (changed) {
		changed = false;
		tmk_array_for_each(call, helpers->calls)
			if (is_outsider(helpers, call->caller))
				changed |= g_hash_table_remove(helpers->starts,
							       &call->callee);
	}
}

bool tmk_helper_is_private(struct tmk_helpers *helpers, u64 start)
{
	bool is_private;

	pthread_mutex_lock(&helpers->lock);
	while (g_hash_table_contains(helpers->starts, &start) &&
	       read_stretch(helpers))
		drop_shared(helpers);
	is_private = g_hash_table_contains(helpers->starts, &start);
	pthread_mutex_unlock(&helpers->lock);
	return is_private;
}
