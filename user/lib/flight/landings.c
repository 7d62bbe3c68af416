// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call that an exception, a panic or a longjmp leaves passes none of its
 * returns. It ends when its thread arrives at a place further up the stack.
 */
#include "flight/sites.h"

static bool is_setjmp(const char *name)
{
	g_autofree char *plain = NULL;

	if (!strstr(name, "setjmp"))
		return false;
	plain = g_strndup(name, strcspn(name, "@"));
	name = plain + strspn(plain, "_");
	return !strcmp(name, "setjmp") || !strcmp(name, "sigsetjmp");
}

/* Each of these is called directly by the function that caught something. */
static bool is_catcher(const char *name)
{
	return !strcmp(name, "__cxa_begin_catch") ||
	       !strcmp(name, "runtime.deferreturn") ||
	       (strstr(name, "3std9panicking") &&
		(strstr(name, "3try7cleanup") ||
		 strstr(name, "12catch_unwind7cleanup")));
}

/* With -fno-plt a call goes through a slot of the GOT, which a relocation names. */
static void add_setjmp_slots(const struct tmk_elf *elf, GArray *callees)
{
	GElf_Shdr header, table;
	Elf_Data *relocations = tmk_elf_section(elf, ".rela.dyn", &header);
	Elf_Data *symbols = tmk_elf_section(elf, ".dynsym", &table);
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; symbols && gelf_getrela(relocations, i, &rela); i++)
		if (gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym) &&
		    is_setjmp(
			    elf_strptr(elf->elf, table.sh_link, sym.st_name) ?:
				    ""))
			g_array_append_val(callees, rela.r_offset);
}

static void add_landing(GArray *sites, const struct tmk_program *program,
			u64 address, unsigned int roles)
{
	u64 place = tmk_program_place(program, address);

	if (place)
		tmk_sites_add(sites, program, place, TMK_ROLE_LANDING | roles);
}

void tmk_sites_add_landings(GArray *sites, const struct tmk_program *program)
{
	g_autoptr(GArray) setjmps = tmk_array_new(u64);
	g_autoptr(GArray) returns = NULL;
	const struct tmk_symbol *symbol;
	const u64 *address;

	tmk_array_for_each(symbol, program->symbols) {
		if (symbol->is_code && is_catcher(symbol->name))
			add_landing(sites, program, symbol->start, 0);
		if (symbol->is_code && !strcmp(symbol->name, "runtime.Goexit"))
			add_landing(sites, program, symbol->start,
				    TMK_ROLE_LAST);
		if (symbol->is_code && is_setjmp(symbol->name))
			g_array_append_val(setjmps, symbol->start);
	}
	add_setjmp_slots(program->elf, setjmps);
	returns = tmk_program_find_returns(program, setjmps);
	tmk_array_for_each(address, returns)
		add_landing(sites, program, *address, 0);
}
