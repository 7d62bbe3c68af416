// SPDX-License-Identifier: GPL-2.0-only
/* Reads the notes that <sys/sdt.h> writes, one for each site of a probe. */
#include "flight/sites.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* A note's addresses are those from before prelinking moved .stapsdt.base. */
static void add_note(GArray *sites, const struct tmk_program *program,
		     struct tmk_cursor note, const char *wanted,
		     unsigned int roles)
{
	u64 address = tmk_take_u64(&note), base = tmk_take_u64(&note);
	u64 semaphore = tmk_take_u64(&note), shift = 0;
	g_autofree char *provider = g_strndup((char *)note.pos, note.left);
	g_autofree char *name = NULL, *full = NULL;
	GElf_Shdr header;

	tmk_take(&note, provider ? strlen(provider) + 1 : 0);
	if (!note.left)
		return;
	name = g_strndup((char *)note.pos, note.left);
	full = g_strconcat(provider, ":", name, NULL);
	if (strcmp(name, wanted) != 0 && strcmp(full, wanted) != 0)
		return;
	if (base && tmk_elf_section(program->elf, ".stapsdt.base", &header))
		shift = header.sh_addr - base;
	/* The linker leaves the notes of the code that it drops. */
	if (!address || !tmk_program_offset_of(program, address + shift))
		return;
	tmk_sites_add(sites, program, address + shift, roles);
	g_array_index(sites, struct tmk_site, sites->len - 1).semaphore =
		semaphore ? semaphore + shift : 0;
}

bool tmk_sites_add_usdt(GArray *sites, const struct tmk_program *program,
			const char *name, unsigned int roles)
{
	size_t before = sites->len, at = 0, owner, value;
	GElf_Shdr header;
	Elf_Data *notes =
		tmk_elf_section(program->elf, ".note.stapsdt", &header);
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &owner, &value))) {
		const u8 *bytes = notes->d_buf;

		if (note.n_type == NOTE_TYPE &&
		    note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)))
			add_note(sites, program,
				 tmk_cursor(bytes + value, note.n_descsz), name,
				 roles);
	}
	return sites->len > before;
}
