// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kernel_fit.h"

#include <elf.h>

#include "model/kernel.h"

#define MAX_KERNEL_SIZE BIT(30)
#define KASLR_ALIGN 4096

/* Old versions of perf let the kernel's mapping reach up to the first module. */
static bool is_start_of_module(const struct tmk_sideband *sideband, u64 address)
{
	const struct tmk_mapping *map;

	tmk_array_for_each(map, sideband->maps)
		if (map->pid == TMK_NO_ID && map->start == address)
			return true;
	return false;
}

void tmk_witness_ask_perf(const struct tmk_sideband *sideband,
			  struct tmk_witness *witness)
{
	const struct tmk_mapping *map;

	witness->build_id =
		g_hash_table_lookup(sideband->build_ids, TMK_KERNEL_DSO);
	tmk_array_for_each(map, sideband->maps) {
		if (map->pid != TMK_NO_ID ||
		    !g_str_has_prefix(map->file->path, TMK_KERNEL_DSO))
			continue;
		witness->symbol = map->file->path + strlen(TMK_KERNEL_DSO);
		witness->address = map->offset;
		witness->build_id = map->file->build_id ?: witness->build_id;
		if (map->size < MAX_KERNEL_SIZE &&
		    !is_start_of_module(sideband, map->start + map->size))
			witness->end = map->start + map->size;
		return;
	}
}

u64 tmk_kernel_shift(const GArray *symbols, const struct tmk_witness *witness)
{
	const struct tmk_symbol *symbol;

	if (!witness->address)
		return 0;
	symbol = tmk_symtab_named(symbols, witness->symbol);
	return symbol ? witness->address - symbol->start : 0;
}

/* perf's mapping ends at one of these symbols, depending on its version. */
static bool ends_elsewhere(const GArray *symbols, u64 address)
{
	static const char *const ends[] = { "_etext", "_edata", "_end" };
	bool has_end = false;

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct tmk_symbol *end =
			tmk_symtab_named(symbols, ends[i]);

		if (end && end->start == address)
			return false;
		has_end |= !!end;
	}
	return has_end;
}

static bool has_code_in(const GArray *symbols, u64 start, u64 size)
{
	const struct tmk_symbol *symbol;

	tmk_array_for_each(symbol, symbols)
		if (symbol->is_code && symbol->start - start < size)
			return true;
	return false;
}

const char *tmk_kernel_misfit(const GArray *symbols,
			      const struct tmk_witness *witness)
{
	u64 shift = tmk_kernel_shift(symbols, witness);
	u64 size = witness->end ? witness->end - witness->address :
				  MAX_KERNEL_SIZE;

	if (!witness->address)
		return NULL;
	if (shift % KASLR_ALIGN)
		return "the kernel that ran began elsewhere in its page";
	if (witness->end && ends_elsewhere(symbols, witness->end - shift))
		return "the kernel that ran had another size";
	if (!has_code_in(symbols, witness->address - shift, size))
		return "it has no function where the kernel ran";
	return NULL;
}

const char *tmk_kernel_other_machine(const GArray *symbols, int machine)
{
	/* Every kernel of the architecture has this function, and no other does. */
	static const struct {
		const char *function;
		const char *name;
		int machine;
	} signs[] = {
		{ "entry_SYSCALL_64", "x86-64", EM_X86_64 },
		{ "__switch_to_asm", "x86", EM_X86_64 },
		{ "cpu_switch_to", "arm64", EM_AARCH64 },
		{ "__riscv_sys_read", "RISC-V", EM_RISCV },
		{ "__s390x_sys_read", "s390", EM_S390 },
		{ "system_call_common", "PowerPC", EM_PPC64 },
	};

	for (size_t i = 0; machine && i < ARRAY_SIZE(signs); i++)
		if (signs[i].machine != machine &&
		    tmk_symtab_named(symbols, signs[i].function))
			return signs[i].name;
	return NULL;
}

/* Only the kernel's own global functions have a unique name and a fixed offset. */
static bool is_landmark(const struct tmk_symbol *symbol)
{
	return symbol->is_global && !symbol->module;
}

const char *tmk_kernel_moved_function(const GArray *a, const GArray *b)
{
	g_autoptr(GHashTable)
		by_name = g_hash_table_new(g_str_hash, g_str_equal);
	const struct tmk_symbol *symbol, *other;

	tmk_array_for_each(symbol, a)
		if (is_landmark(symbol))
			g_hash_table_insert(by_name, (void *)symbol->name,
					    (void *)symbol);
	tmk_array_for_each(symbol, b) {
		other = g_hash_table_lookup(by_name, symbol->name);
		if (other && is_landmark(symbol) &&
		    other->start != symbol->start)
			return symbol->name;
	}
	return NULL;
}
