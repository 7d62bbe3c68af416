// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/module_plt.h"

#include "arch/a64.h"

#define ENTRY_SIZE (3ULL * A64_SIZE)
#define PAGE 4096

/* An entry is adrp x16, PAGE; add x16, x16, OFFSET; br x16. Returns 0 for other code. */
static u64 target_of(const u8 *code, u64 address)
{
	u32 adrp = insn_at(code, 0), add = insn_at(code, 1);
	s64 pages = (s64)((s32)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);

	if (insn_at(code, 2) != 0xd61f0200 ||
	    (adrp & 0x9f00001f) != 0x90000010 ||
	    (add & 0xffc003ff) != 0x91000210)
		return 0;
	return address - address % PAGE + pages * PAGE + (add >> 10) % PAGE;
}

static const char *stub_name(const struct tmk_kernel *kernel, u64 target,
			     GStringChunk *names)
{
	const struct tmk_symbol *callee =
		tmk_symtab_at(kernel->symbols, target);
	g_autofree char *name =
		callee ? g_strconcat(callee->name, "@plt", NULL) :
			 g_strdup_printf("%#" PRIx64 "@plt", target);

	return g_string_chunk_insert(names, name);
}

/* Entries follow a module's last function, and so seem to be a part of it. */
static void search(const struct tmk_kernel *kernel,
		   const struct tmk_symbol *function, u64 end, GArray *stubs,
		   GStringChunk *names)
{
	struct tmk_cursor code = tmk_kernel_code(kernel, function->start);
	u64 size = MIN(code.left, end - function->start);

	for (u64 at = A64_SIZE; at + ENTRY_SIZE <= size; at += A64_SIZE) {
		u64 start = function->start + at;
		u64 target = target_of(code.pos + at, start);
		struct tmk_symbol stub = { .start = start,
					   .end = start + ENTRY_SIZE,
					   .module = function->module,
					   .is_code = true };

		if (!target)
			continue;
		stub.name = stub_name(kernel, target, names);
		g_array_append_val(stubs, stub);
	}
}

void tmk_module_plt_find(const struct tmk_kernel *kernel, GArray *stubs,
			 GStringChunk *names)
{
	const struct tmk_symbol *all = (void *)kernel->symbols->data;
	size_t count = kernel->symbols->len;

	for (size_t i = 0; i < count; i++)
		if (all[i].module && all[i].is_code)
			search(kernel, &all[i],
			       i + 1 < count ? all[i + 1].start : UINT64_MAX,
			       stubs, names);
}
