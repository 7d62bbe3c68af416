// SPDX-License-Identifier: GPL-2.0-only
#include "elf_file.h"

#include <elf.h>

enum {
	TEXT = 1,
	NOTE,
	SYMTAB,
	STRTAB,
	SECTIONS,
};

struct elf {
	GByteArray *file;
	GByteArray *strings;
	Elf64_Shdr sections[SECTIONS];
};

static uint32_t add_string(struct elf *elf, const char *text)
{
	uint32_t offset = elf->strings->len;

	put(elf->strings, text, strlen(text) + 1);
	return offset;
}

static Elf64_Shdr *add_section(struct elf *elf, int index, const char *name,
			       uint32_t type, const GByteArray *data)
{
	Elf64_Shdr *section = &elf->sections[index];

	put_padding(elf->file, 8);
	section->sh_name = add_string(elf, name);
	section->sh_type = type;
	section->sh_offset = elf->file->len;
	section->sh_size = data->len;
	section->sh_addralign = 4;
	put_array(elf->file, data);
	return section;
}

static void add_functions(struct elf *elf, uint64_t address,
			  const char *const *functions)
{
	g_autoptr(GByteArray) text = g_byte_array_new();
	g_autoptr(GByteArray) symbols = g_byte_array_new();
	Elf64_Shdr *section;

	put_zeros(symbols, sizeof(Elf64_Sym));
	for (; *functions; functions++) {
		Elf64_Sym symbol = {
			.st_name = add_string(elf, *functions),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = TEXT,
			.st_value = address + text->len,
			.st_size = FUNCTION_SIZE,
		};

		put(symbols, &symbol, sizeof(symbol));
		put_zeros(text, FUNCTION_SIZE);
	}
	section = add_section(elf, TEXT, ".text", SHT_PROGBITS, text);
	section->sh_flags = SHF_ALLOC | SHF_EXECINSTR;
	section->sh_addr = address;
	section = add_section(elf, SYMTAB, ".symtab", SHT_SYMTAB, symbols);
	section->sh_link = STRTAB;
	section->sh_info = 1;
	section->sh_entsize = sizeof(Elf64_Sym);
}

static void add_build_id(struct elf *elf, const char *build_id)
{
	g_autoptr(GByteArray) note = g_byte_array_new();

	put32(note, 4);
	put32(note, BUILD_ID_SIZE);
	put32(note, NT_GNU_BUILD_ID);
	put(note, "GNU", 4);
	put(note, build_id, BUILD_ID_SIZE);
	add_section(elf, NOTE, ".note.gnu.build-id", SHT_NOTE, note);
}

static Elf64_Phdr segment_of(const Elf64_Shdr *section, uint32_t type,
			     uint32_t flags)
{
	return (Elf64_Phdr){
		.p_type = type,
		.p_flags = flags,
		.p_offset = section->sh_offset,
		.p_vaddr = section->sh_addr,
		.p_filesz = section->sh_size,
		.p_memsz = section->sh_size,
		.p_align = 4,
	};
}

static void add_headers(struct elf *elf)
{
	const Elf64_Phdr segments[] = {
		segment_of(&elf->sections[TEXT], PT_LOAD, PF_R | PF_X),
		segment_of(&elf->sections[NOTE], PT_NOTE, PF_R),
	};
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = EM_AARCH64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_shoff = elf->file->len,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = G_N_ELEMENTS(segments),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTIONS,
		.e_shstrndx = STRTAB,
	};

	put(elf->file, elf->sections, sizeof(elf->sections));
	memcpy(elf->file->data, &header, sizeof(header));
	memcpy(elf->file->data + sizeof(header), segments, sizeof(segments));
}

void elf_save(const char *path, uint64_t base, const char *const *functions,
	      const char *build_id)
{
	g_autoptr(GByteArray) file = g_byte_array_new();
	g_autoptr(GByteArray) strings = g_byte_array_new();
	struct elf elf = { .file = file, .strings = strings };

	put_zeros(file, ELF_TEXT);
	add_string(&elf, "");
	add_functions(&elf, base + ELF_TEXT, functions);
	add_build_id(&elf, build_id);
	add_section(&elf, STRTAB, ".strtab", SHT_STRTAB, strings);
	put_padding(file, 8);
	add_headers(&elf);
	save_array(path, file);
}
