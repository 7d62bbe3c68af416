// SPDX-License-Identifier: GPL-2.0-only
#include "capture/layout.h"
#include "symbols/debug.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>

#include "util/text.h"

struct tmk_source_lines {
	Dwarf *dwarf; /* may be NULL */
	GHashTable *by_address;
};

/* The places of gdb, and those that perf knows from various distributions. */
static void add_under_root(GPtrArray *list, const char *root,
			   const struct tmk_dso *dso, const char *link)
{
	g_autofree char *directory = g_path_get_dirname(dso->path);
	g_autofree char *name = g_path_get_basename(dso->path);
	const char *id = dso->elf->build_id;

	if (id && *id)
		g_ptr_array_add(list,
				g_strdup_printf("%s" TMK_DEBUG_ROOT
						"/.build-id/%.2s/%s.debug",
						root, id, id + 2));
	if (link) {
		g_ptr_array_add(list, g_strdup_printf("%s%s/%s", root,
						      directory, link));
		g_ptr_array_add(list, g_strdup_printf("%s%s/.debug/%s", root,
						      directory, link));
		g_ptr_array_add(list,
				g_strdup_printf("%s" TMK_DEBUG_ROOT "%s/%s",
						root, directory, link));
	}
	g_ptr_array_add(list, g_strdup_printf("%s" TMK_DEBUG_ROOT "%s.debug",
					      root, dso->path));
	g_ptr_array_add(list, g_strdup_printf("%s" TMK_DEBUG_ROOT "%s", root,
					      dso->path));
	if (g_str_has_prefix(dso->path, "/usr/"))
		g_ptr_array_add(list,
				g_strdup_printf("%s" TMK_DEBUG_ROOT "%s", root,
						dso->path + strlen("/usr")));
	g_ptr_array_add(list, g_strdup_printf("%s%s/.debug/%s", root, directory,
					      name));
}

static bool has_checksum(const struct tmk_elf *elf, u32 checksum)
{
	size_t size = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(elf->elf, &size);

	return lzma_crc32(bytes, size, 0) == checksum;
}

struct tmk_elf *tmk_debug_file_open(const struct tmk_dsos *dsos,
				    const struct tmk_dso *dso)
{
	g_autoptr(GPtrArray) list = tmk_ptr_array_new(g_free);
	const struct tmk_dso_paths *paths = &dsos->paths;
	const char *id = dso->elf->build_id && *dso->elf->build_id ?
				 dso->elf->build_id :
				 NULL;
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(dso->elf->elf, &checksum);
	struct tmk_error err;

	if (!id && !link)
		return NULL;
	if (paths->capture) {
		g_autofree char *packed = tmk_dso_packed_path(
			dso, paths->capture, TMK_DIR_BINARIES);

		g_ptr_array_add(list, g_strconcat(packed, ".debug", NULL));
	}
	if (paths->symfs)
		add_under_root(list, paths->symfs, dso, link);
	if (paths->build_id_cache && id)
		g_ptr_array_add(list,
				g_strdup_printf("%s/.build-id/%.2s/%s/debug",
						paths->build_id_cache, id,
						id + 2));
	add_under_root(list, "", dso, link);
	for (unsigned int i = 0; i < list->len; i++) {
		struct tmk_elf *elf = tmk_elf_open(list->pdata[i], &err);

		if (!elf)
			tmk_note_if_exhausted(dsos->notes, &err);
		else if (id ? !g_strcmp0(elf->build_id, id) :
			      has_checksum(elf, checksum))
			return elf;
		tmk_elf_close(elf);
	}
	return NULL;
}

void tmk_source_lines_destroy(struct tmk_source_lines *lines)
{
	dwarf_end(lines->dwarf);
	g_hash_table_unref(lines->by_address);
	g_free(lines);
}

/* clang writes no .debug_aranges, so ask each unit. */
static const char *look_up(Dwarf *dwarf, u64 address)
{
	g_autofree char *text = NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Line *line = NULL;
	Dwarf_Die die;
	int number;

	while (!line &&
	       !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (dwarf_haspc(&die, address) > 0)
			line = dwarf_getsrc_die(&die, address);
	if (dwarf_lineno(line, &number) || !dwarf_linesrc(line, NULL, NULL))
		return NULL;
	text = g_strdup_printf("%s:%d", dwarf_linesrc(line, NULL, NULL),
			       number);
	return tmk_intern_name(text);
}

const char *tmk_source_line(struct tmk_dsos *dsos, struct tmk_dso *dso,
			    u64 address)
{
	void *key = GSIZE_TO_POINTER(address), *text = NULL;

	pthread_mutex_lock(&dsos->lock);
	if (!dso->lines) {
		dso->lines = g_new(struct tmk_source_lines, 1);
		dso->lines->dwarf = dwarf_begin_elf(
			(dso->debug ?: dso->elf)->elf, DWARF_C_READ, NULL);
		dso->lines->by_address = g_hash_table_new(NULL, NULL);
	}
	if (dso->lines->dwarf &&
	    !g_hash_table_lookup_extended(dso->lines->by_address, key, NULL,
					  &text)) {
		text = (char *)look_up(dso->lines->dwarf, address);
		g_hash_table_insert(dso->lines->by_address, key, text);
	}
	pthread_mutex_unlock(&dsos->lock);
	return text;
}
