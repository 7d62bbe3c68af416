// SPDX-License-Identifier: GPL-2.0-only
#include "capture/layout.h"
#include "symbols/debug.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <lzma.h>
#include <unistd.h>

#include "util/text.h"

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

struct tmk_elf *tmk_debuginfod_open(const char *build_id, bool is_debug)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo
	};
	g_autoptr(GByteArray) id = NULL;
	g_autofree char *found = NULL, *path = NULL;
	struct tmk_error err;
	struct tmk_elf *elf;
	Dwfl_Module *module;
	Elf *opened = NULL;
	void *unused = NULL;
	Dwfl *dwfl;
	int fd;

	if (!build_id || !*build_id)
		return NULL;
	id = tmk_unhex(build_id);
	dwfl = dwfl_begin(&callbacks);
	module = dwfl_report_module(dwfl, build_id, 0, 1);
	dwfl_module_report_build_id(module, id->data, id->len, 0);
	dwfl_report_end(dwfl, NULL, NULL);
	fd = is_debug ? dwfl_standard_find_debuginfo(module, &unused, build_id,
						     0, NULL, NULL, 0, &found) :
			dwfl_build_id_find_elf(module, &unused, build_id, 0,
					       &found, &opened);
	elf_end(opened);
	dwfl_end(dwfl);
	if (fd < 0)
		return NULL;

	path = g_strdup_printf("/proc/self/fd/%d", fd);
	elf = tmk_elf_open(path, &err);
	close(fd);
	if (elf && !tmk_build_ids_match(build_id, elf->build_id))
		g_clear_pointer(&elf, tmk_elf_close);
	return elf;
}
