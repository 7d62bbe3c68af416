// SPDX-License-Identifier: GPL-2.0-only
/* A stub jumps through a slot of the GOT, and that slot's relocation names it. */
#include "symbols/plt.h"

#include "arch/a64.h"
#include "model/symtab.h"

#define X86_STUB_SIZE 16
#define X86_JUMP "\xff\x25" /* jmp *disp32(%rip) */
#define X86_JUMP_SIZE 6

#define A64_BTI_C 0xd503245f
#define A64_BR_X17 0xd61f0220
#define IS_ADRP_X16(insn) (((insn)&0x9f00001f) == 0x90000010)
#define IS_LDR_X17(insn) (((insn)&0xffc003ff) == 0xf9400211)

struct stubs {
	const struct tmk_elf *elf;
	GArray *symbols;
	GHashTable *functions; /* names by address */
	GHashTable *slots; /* the same */
};

static void read_relocations(struct stubs *s, Elf_Scn *section,
			     const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(s->elf->elf, header->sh_link);
	Elf_Data *symbols = elf_getdata(table, NULL),
		 *data = elf_getdata(section, NULL);
	GElf_Shdr table_header = {};
	GElf_Rela rela;
	GElf_Sym sym;

	gelf_getshdr(table, &table_header);
	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		int index = (int)GELF_R_SYM(rela.r_info),
		    type = (int)GELF_R_TYPE(rela.r_info);
		const char *name = NULL;

		if (index && gelf_getsym(symbols, index, &sym))
			name = elf_strptr(s->elf->elf, table_header.sh_link,
					  sym.st_name);
		else if (type == R_X86_64_IRELATIVE ||
			 type == R_AARCH64_IRELATIVE)
			name = g_hash_table_lookup(
				s->functions, GSIZE_TO_POINTER(rela.r_addend));
		if (name)
			g_hash_table_insert(s->slots,
					    GSIZE_TO_POINTER(rela.r_offset),
					    (void *)name);
	}
}

static void add_stub(struct stubs *s, u64 start, u64 end, u64 slot)
{
	const char *target =
		g_hash_table_lookup(s->slots, GSIZE_TO_POINTER(slot));
	g_autofree char *name = target ? g_strconcat(target, "@plt", NULL) :
					 NULL;
	struct tmk_symbol symbol = { .start = start,
				     .end = end,
				     .is_code = true };

	if (!name)
		return;
	symbol.name = g_string_chunk_insert(s->elf->names, name);
	g_array_append_val(s->symbols, symbol);
}

static void read_x86(struct stubs *s, const GElf_Shdr *header,
		     struct tmk_cursor code)
{
	u64 size = header->sh_entsize == X86_STUB_SIZE / 2 ? X86_STUB_SIZE / 2 :
							     X86_STUB_SIZE;

	for (u64 start = header->sh_addr; code.left >= size; start += size) {
		struct tmk_cursor stub = tmk_take(&code, size);
		const u8 *jump = memmem(stub.pos, size - sizeof(u32), X86_JUMP,
					strlen(X86_JUMP));
		u64 offset = jump ? jump - stub.pos : 0;

		tmk_take(&stub, offset + strlen(X86_JUMP));
		if (jump)
			add_stub(s, start, start + size,
				 start + offset + X86_JUMP_SIZE +
					 (s32)tmk_take_u32(&stub));
	}
}

static void read_arm64(struct stubs *s, const GElf_Shdr *header,
		       struct tmk_cursor code)
{
	u64 start = 0, slot = 0;

	for (size_t i = 1; i < code.left / A64_SIZE; i++) {
		u32 before = insn_at(code.pos, i - 1),
		    insn = insn_at(code.pos, i);
		u64 address = header->sh_addr + (i - 1) * A64_SIZE;
		s64 pages = (s32)(before << 8) >> 13;

		if (IS_ADRP_X16(before) && IS_LDR_X17(insn)) {
			start = i > 1 && insn_at(code.pos, i - 2) == A64_BTI_C ?
					address - A64_SIZE :
					address;
			slot = (address & ~0xfffULL) +
			       (pages * 4 + (before >> 29 & 3)) * 4096 +
			       (insn >> 10 & 0xfff) * sizeof(u64);
		} else if (insn == A64_BR_X17) {
			add_stub(s, start, address + 2ULL * A64_SIZE, slot);
		}
	}
}

static void read_stubs(struct stubs *s, Elf_Scn *section,
		       const GElf_Shdr *header)
{
	const char *name = tmk_elf_section_name(s->elf, header);
	const Elf_Data *data;
	GElf_Ehdr file = {};

	if (!g_str_has_prefix(name, ".plt") && strcmp(name, ".iplt") != 0)
		return;
	data = elf_rawdata(section, NULL);
	if (!data || !data->d_buf || !gelf_getehdr(s->elf->elf, &file))
		return;
	if (file.e_machine == EM_X86_64)
		read_x86(s, header, tmk_cursor(data->d_buf, data->d_size));
	else if (file.e_machine == EM_AARCH64)
		read_arm64(s, header, tmk_cursor(data->d_buf, data->d_size));
}

void tmk_plt_add_symbols(const struct tmk_elf *elf, GArray *symbols)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
	struct stubs s = { elf, symbols, functions, slots };
	const struct tmk_symbol *symbol;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	tmk_array_for_each(symbol, symbols)
		if (symbol->is_ifunc &&
		    (symbol->is_global ||
		     !g_hash_table_contains(functions,
					    GSIZE_TO_POINTER(symbol->start))))
			g_hash_table_insert(functions,
					    GSIZE_TO_POINTER(symbol->start),
					    (void *)symbol->name);
	while ((section = elf_nextscn(elf->elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			read_relocations(&s, section, &header);
	while ((section = elf_nextscn(elf->elf, section)))
		if (gelf_getshdr(section, &header))
			read_stubs(&s, section, &header);
}
