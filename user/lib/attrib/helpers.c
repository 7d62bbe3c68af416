// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/helpers.h"

#include <pthread.h>

#include "arch/a64.h"

#define FILTER_SIZE 16384
#define STRETCH_SIZE (256 << 10)

struct tmk_helpers {
	const struct tmk_kernel *kernel;
	u64 root;
	pthread_mutex_t lock;
	pthread_cond_t stretch_read;
	unsigned int readers;
	GHashTable *starts; /* of those that may still be private */
	bool filter[FILTER_SIZE]; /* the same by their low bits, and more */
	GArray *calls; /* of them, in the text that has been read */
	unsigned int region; /* where reading goes on */
	size_t offset;
};

struct branch {
	u64 from;
	u64 to;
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
	pthread_cond_init(&helpers->stretch_read, NULL);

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

static struct tmk_region take_stretch(struct tmk_helpers *helpers)
{
	const GArray *text = helpers->kernel->text;
	struct tmk_region stretch =
		g_array_index(text, struct tmk_region, helpers->region);

	stretch.address += helpers->offset;
	stretch.bytes += helpers->offset;
	stretch.size -= helpers->offset;
	if (stretch.size > STRETCH_SIZE) {
		stretch.size = STRETCH_SIZE;
		helpers->offset += STRETCH_SIZE;
	} else {
		helpers->offset = 0;
		helpers->region++;
	}
	return stretch;
}

static void add_suspect(GArray *suspects, u64 from, u32 insn)
{
	struct tmk_a64_insn decoded = tmk_a64_decode(insn);
	struct branch branch = { from,
				 from + (s64)decoded.distance * A64_SIZE };

	if (decoded.kind == TMK_A64_JUMP || decoded.kind == TMK_A64_CALL)
		g_array_append_val(suspects, branch);
}

/* Millions of instructions: the low bits rule out nearly all. */
static GArray *find_suspects(const bool *filter, struct tmk_region text)
{
	GArray *suspects = tmk_array_new(struct branch);
	u32 base = text.address / A64_SIZE;

#pragma GCC unroll 4
	for (size_t i = 0; i < text.size / A64_SIZE; i++) {
		u32 insn = insn_at(text.bytes, i);

		if (G_UNLIKELY(filter[(base + i + insn) % FILTER_SIZE]))
			add_suspect(suspects, text.address + i * A64_SIZE,
				    insn);
	}
	return suspects;
}

static void add_calls(struct tmk_helpers *helpers, const GArray *suspects)
{
	const struct branch *branch;

	tmk_array_for_each(branch, suspects) {
		struct call call = { .callee = branch->to };

		if (!g_hash_table_contains(helpers->starts, &call.callee))
			continue;
		call.caller =
			tmk_symtab_at(helpers->kernel->symbols, branch->from);
		g_array_append_val(helpers->calls, call);
	}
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

/* Drops the lock meanwhile, so that each thread that asks does a share. */
static void read_stretch(struct tmk_helpers *helpers)
{
	struct tmk_region stretch = take_stretch(helpers);
	g_autoptr(GArray) suspects = NULL;

	helpers->readers++;
	pthread_mutex_unlock(&helpers->lock);
	suspects = find_suspects(helpers->filter, stretch);
	pthread_mutex_lock(&helpers->lock);
	helpers->readers--;
	add_calls(helpers, suspects);
	drop_shared(helpers);
	pthread_cond_broadcast(&helpers->stretch_read);
}

bool tmk_helper_is_private(struct tmk_helpers *helpers, u64 start)
{
	bool is_private;

	pthread_mutex_lock(&helpers->lock);
	while ((is_private = g_hash_table_contains(helpers->starts, &start))) {
		if (helpers->region < helpers->kernel->text->len)
			read_stretch(helpers);
		else if (helpers->readers)
			pthread_cond_wait(&helpers->stretch_read,
					  &helpers->lock);
		else
			break;
	}
	pthread_mutex_unlock(&helpers->lock);
	return is_private;
}
