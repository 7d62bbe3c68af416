/* SPDX-License-Identifier: GPL-2.0-only */
/* An executable, library, vmlinux or kcore, through libelf. */
#ifndef TMK_SYMBOLS_ELF_FILE_H
#define TMK_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "model/kernel.h"
#include "util/error.h"
#include "util/file.h"

#define TMK_DEBUG_ROOT "/usr/lib/debug"

struct tmk_elf {
	struct Elf *elf;
	char *build_id; /* in hex, or NULL */
	GByteArray *memory; /* that holds the file, if it is not on disk */
	GStringChunk *names; /* of its PLT entries */
	struct tmk_file_identity identity;
	GArray *regions; /* struct tmk_region: what is loaded, sorted */
	struct tmk_region text; /* the first that is executable */
};

struct tmk_elf *tmk_elf_open(const char *path, struct tmk_error *err);
/* The symbols that Fedora and others keep compressed in a stripped file, or NULL. */
struct tmk_elf *tmk_elf_open_mini_debug(const struct tmk_elf *elf);
/* Both give that of this process, which all 64-bit tasks share, or NULL. */
const void *tmk_vdso_image(size_t *size);
struct tmk_elf *tmk_elf_open_vdso(void);
void tmk_elf_close(struct tmk_elf *elf);

/* Unsorted. The names last as long as @elf. Returns false if it is stripped. */
bool tmk_elf_add_symbols(const struct tmk_elf *elf, GArray *symbols);

/* The name of @section, or "". */
const char *tmk_elf_section_name(const struct tmk_elf *elf,
				 const GElf_Shdr *section);
/* The raw bytes of the section with that name, or NULL. */
Elf_Data *tmk_elf_section(const struct tmk_elf *elf, const char *name,
			  GElf_Shdr *header);
const struct tmk_region *tmk_elf_region_of(const struct tmk_elf *elf,
					   u64 file_offset);

/* perf pads a short build id with zeros. */
bool tmk_build_ids_match(const char *recorded, const char *found);

/* Whether its dynamic section has an entry of that DT_ type. */
bool tmk_elf_has_tag(const struct tmk_elf *elf, s64 tag);

/* Whether it names itself as one, for the dynamic linker. */
static inline bool tmk_elf_is_library(const struct tmk_elf *elf)
{
	return tmk_elf_has_tag(elf, DT_SONAME);
}

#endif /* TMK_SYMBOLS_ELF_FILE_H */
