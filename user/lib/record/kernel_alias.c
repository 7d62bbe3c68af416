// SPDX-License-Identifier: GPL-2.0-only
/* Without the module, finds the address at which arm64's KPTI maps the entry code again. */
#include <elf.h>

#include "record/kernel.h"
#include "record/system.h"
#include "util/cursor.h"

/* The instructions that build an address with its top 16 bits set, by 16 bits at a time. */
#define A64_MOVE_MASK 0xffe00000
#define A64_MOVN_32 0x92c00000
#define A64_MOVK_16 0xf2a00000
#define A64_MOVK_0 0xf2800000
#define A64_IMM16(insn) ((u64)((insn) >> 5 & 0xffff))
#define EXIT_CODE_SIZE 512

/* The address that "movn; movk; movk" builds at the start of @code, or 0. */
static u64 built_address(struct tmk_cursor code)
{
	u32 high = tmk_take_u32(&code);
	u32 middle = tmk_take_u32(&code);
	u32 low = tmk_take_u32(&code);

	if ((high & A64_MOVE_MASK) != A64_MOVN_32 ||
	    (middle & A64_MOVE_MASK) != A64_MOVK_16 ||
	    (low & A64_MOVE_MASK) != A64_MOVK_0)
		return 0;
	return ~A64_IMM16(high) << 32 | A64_IMM16(middle) << 16 |
	       A64_IMM16(low);
}

/* The return to user space jumps into the alias, so it builds an address there. */
static u64 find_exit_target(const char *kallsyms, const struct tmk_kcore *kcore)
{
	u64 start = tmk_kernel_address_of(kallsyms, "ret_to_user"), address = 0;
	g_autofree u8 *bytes =
		tmk_kcore_load(kcore, (struct tmk_text_range){
					      start, start + EXIT_CODE_SIZE });

	for (size_t at = 0; bytes && !address && at < EXIT_CODE_SIZE;
	     at += sizeof(u32))
		address = built_address(
			tmk_cursor(bytes + at, EXIT_CODE_SIZE - at));
	return address;
}

/* The exception vectors that CPU 0 has in user space. With KPTI they lie in the alias. */
static u64 find_vectors(const char *kallsyms, const struct tmk_kcore *kcore)
{
	u64 offsets = tmk_kernel_address_of(kallsyms, "__per_cpu_offset");
	u64 variable = tmk_kernel_address_of(kallsyms, "this_cpu_vector");

	if (!offsets || !variable)
		return 0;
	variable += tmk_kcore_number(kcore, offsets, sizeof(u64));
	return tmk_kcore_number(kcore, variable, sizeof(u64));
}

u64 tmk_kernel_find_entry_alias(const char *kallsyms,
				const struct tmk_kcore *kcore)
{
	u64 start, exit_code, alias;

	if (tmk_system_machine() != EM_AARCH64)
		return 0;
	start = tmk_kernel_address_of(kallsyms, "tramp_vectors");
	exit_code = tmk_kernel_address_of(kallsyms, "tramp_exit");
	alias = find_exit_target(kallsyms, kcore);
	/* Older kernels have two exits, and add the offset of either at run time. */
	if (exit_code)
		alias -= exit_code - start;
	else
		exit_code =
			tmk_kernel_address_of(kallsyms, "tramp_exit_native");
	if (!start || exit_code <= start)
		return 0;
	/* The vectors come before the exits. */
	return find_vectors(kallsyms, kcore) - alias < exit_code - start ?
		       alias :
		       0;
}
