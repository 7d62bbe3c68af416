// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/cfi.h"

#include <stdlib.h>

#include "symbols/dwarf_file.h"

#define X86_REGISTERS 17
/* This many bytes at the dynamic linker's entry point have no unwinding rules. */
#define ENTRY_SIZE 64

struct tmk_cfi {
	const struct tmk_elf *debug;
	const char *path;
	struct tmk_notes *notes;
	int registers;
	u64 entry; /* of the dynamic linker; 0 in other files */
	Dwarf_CFI *eh_frame; /* either may be NULL */
	Dwarf *dwarf;
	GHashTable *by_address;
	GHashTable *rules; /* by the address at which they end */
	GHashTable *expressions; /* of GBytes; few of them differ */
};

struct tmk_cfi *tmk_cfi_create(const struct tmk_elf *elf,
			       const struct tmk_elf *debug, const char *path,
			       struct tmk_notes *notes)
{
	struct tmk_cfi *cfi = g_new(struct tmk_cfi, 1);
	GElf_Ehdr header = {};

	gelf_getehdr(elf->elf, &header);
	*cfi = (struct tmk_cfi){
		.debug = debug ?: elf,
		.path = path,
		.notes = notes,
		.registers = header.e_machine == EM_X86_64 ? X86_REGISTERS :
							     TMK_REGISTERS,
		.entry = tmk_elf_is_library(elf) &&
					 !tmk_elf_has_tag(elf, DT_NEEDED) ?
				 header.e_entry :
				 0,
		.eh_frame = dwarf_getcfi_elf(elf->elf),
		.by_address = g_hash_table_new(NULL, NULL),
		.rules = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.expressions = g_hash_table_new_full(
			g_bytes_hash, g_bytes_equal,
			(GDestroyNotify)g_bytes_unref, NULL),
	};
	return cfi;
}

void tmk_cfi_destroy(struct tmk_cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	g_hash_table_unref(cfi->by_address);
	g_hash_table_unref(cfi->rules);
	g_hash_table_unref(cfi->expressions);
	g_free(cfi);
}

/* Go writes only .debug_frame, as do compilers with -fno-asynchronous-unwind-tables. */
static Dwarf_CFI *debug_frame(struct tmk_cfi *cfi)
{
	if (cfi->debug)
		cfi->dwarf = tmk_dwarf_open(g_steal_pointer(&cfi->debug),
					    cfi->path, cfi->notes);
	return dwarf_getcfi(cfi->dwarf);
}

static struct tmk_expression keep(struct tmk_cfi *cfi, const Dwarf_Op *ops,
				  size_t count)
{
	Dwarf_Op *plain = g_new0(Dwarf_Op, count);
	g_autoptr(GBytes) bytes = NULL;
	GBytes *kept;

	for (size_t i = 0; i < count; i++) {
		plain[i].atom = ops[i].atom;
		plain[i].number = ops[i].number;
		plain[i].number2 = ops[i].number2;
	}
	bytes = g_bytes_new_take(plain, count * sizeof(*plain));
	kept = g_hash_table_lookup(cfi->expressions, bytes);
	if (!kept) {
		kept = g_steal_pointer(&bytes);
		g_hash_table_add(cfi->expressions, kept);
	}
	return (struct tmk_expression){ g_bytes_get_data(kept, NULL), count };
}

/*
 * Only for the return address is "undefined" believed. libdw says it of every
 * register that a frame does not mention, and older ones also of %rbx.
 */
static bool add_register(struct tmk_cfi *cfi, Dwarf_Frame *frame, int number,
			 struct tmk_frame_rule *rule)
{
	Dwarf_Op room[3] = {}, *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	if (count)
		rule->saved[rule->count++] =
			(struct tmk_saved_register){ keep(cfi, ops, count),
						     number };
	else if (ops && (u32)number == rule->return_register)
		rule->is_outermost = true;
	return true;
}

static struct tmk_frame_rule *read_rule(struct tmk_cfi *cfi, Dwarf_Frame *frame)
{
	g_autofree struct tmk_frame_rule *rule =
		g_malloc0(sizeof(*rule) + TMK_REGISTERS * sizeof(*rule->saved));
	Dwarf_Op *ops;
	size_t count;

	rule->return_register =
		dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
	if (rule->return_register >= TMK_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return NULL;
	rule->cfa = keep(cfi, ops, count);
	for (int number = 0; number < cfi->registers; number++)
		if (!add_register(cfi, frame, number, rule))
			return NULL;
	return g_memdup2(rule,
			 sizeof(*rule) + rule->count * sizeof(*rule->saved));
}

static const struct tmk_frame_rule *look_up(struct tmk_cfi *cfi, u64 address)
{
	static const struct tmk_frame_rule outermost = { .is_outermost = true };
	struct tmk_frame_rule *rule;
	Dwarf_Frame *frame;
	Dwarf_Addr end;

	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) &&
	    dwarf_cfi_addrframe(debug_frame(cfi), address, &frame))
		return cfi->entry && address - cfi->entry < ENTRY_SIZE ?
			       &outermost :
			       NULL;
	dwarf_frame_info(frame, NULL, &end, NULL);
	rule = g_hash_table_lookup(cfi->rules, GSIZE_TO_POINTER(end));
	if (!rule) {
		rule = read_rule(cfi, frame);
		g_hash_table_insert(cfi->rules, GSIZE_TO_POINTER(end), rule);
	}
	free(frame);
	return rule;
}

const struct tmk_frame_rule *tmk_cfi_find(struct tmk_cfi *cfi, u64 address)
{
	void *key = GSIZE_TO_POINTER(address), *rule;

	if (!g_hash_table_lookup_extended(cfi->by_address, key, NULL, &rule)) {
		rule = (void *)look_up(cfi, address);
		g_hash_table_insert(cfi->by_address, key, rule);
	}
	return rule;
}
