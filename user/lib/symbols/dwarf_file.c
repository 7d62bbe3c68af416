// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf_file.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <stdlib.h>

/* It ends the program as any failed allocation does. */
static __attribute__((noreturn)) void out_of_memory(void)
{
	errno = ENOMEM;
	abort();
}

Dwarf *tmk_dwarf_open(const struct tmk_elf *elf, const char *path,
		      struct tmk_notes *notes)
{
	GElf_Shdr header;
	Dwarf *dwarf;

	errno = 0;
	dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
	if (errno == ENOMEM)
		out_of_memory();
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	/* libdw inflates a section in place, and skips one that it cannot. */
	if (tmk_elf_section(elf, ".debug_info", &header) &&
	    header.sh_flags & SHF_COMPRESSED)
		tmk_note(
			notes,
			"%s lacks source lines and inlined functions: elfutils %s cannot read its compressed debug information (zstd needs 0.189)",
			path, dwfl_version(NULL));
	return dwarf;
}
