// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/debug.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <unistd.h>

#include "capture/layout.h"

#define add_path(list, ...) g_ptr_array_add(list, g_strdup_printf(__VA_ARGS__))

/* The places of gdb, and those that perf knows from various distributions. */
static void add_under_root(GPtrArray *list, const char *root,
			   const struct tmk_dso *dso, const char *link)
{
	g_autofree char *debug = g_strconcat(root, TMK_DEBUG_ROOT, NULL);
	g_autofree char *directory = g_path_get_dirname(dso->path);
	g_autofree char *name = g_path_get_basename(dso->path);
	const char *id = dso->elf->build_id;

	if (id && *id)
		add_path(list, "%s/.build-id/%.2s/%s.debug", debug, id, id + 2);
	if (link) {
		add_path(list, "%s%s/%s", root, directory, link);
		add_path(list, "%s%s/.debug/%s", root, directory, link);
		add_path(list, "%s%s/%s", debug, directory, link);
	}
	add_path(list, "%s%s.debug", debug, dso->path);
	add_path(list, "%s%s", debug, dso->path);
	if (g_str_has_prefix(dso->path, "/usr/"))
		add_path(list, "%s%s", debug, dso->path + strlen("/usr"));
	add_path(list, "%s%s/.debug/%s", root, directory, name);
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

		add_path(list, "%s.debug", packed);
	}
	if (paths->symfs)
		add_under_root(list, paths->symfs, dso, link);
	if (paths->build_id_cache && id)
		add_path(list, "%s/.build-id/%.2s/%s/debug",
			 paths->build_id_cache, id, id + 2);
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

/* As in elfutils/debuginfod.h. */
typedef void *(*begin_fn)(void);
typedef void (*end_fn)(void *client);
typedef void (*progress_fn)(void *client, void *callback);
typedef void (*verbose_fn)(void *client, int fd);
typedef int (*find_fn)(void *client, const char *id, int id_size, char **path);

/* Returns the path of the file in debuginfod's cache, or NULL. */
static char *download(void *library, const char *build_id, bool is_debug)
{
	begin_fn begin = dlsym(library, "debuginfod_begin");
	end_fn end = dlsym(library, "debuginfod_end");
	progress_fn set_progress = dlsym(library, "debuginfod_set_progressfn");
	verbose_fn set_verbose = dlsym(library, "debuginfod_set_verbose_fd");
	find_fn find = dlsym(library, is_debug ? "debuginfod_find_debuginfo" :
						 "debuginfod_find_executable");
	void *client = begin();
	char *path = NULL;
	int fd;

	if (!client)
		return NULL;
	/* Otherwise $DEBUGINFOD_PROGRESS and $DEBUGINFOD_VERBOSE make it print. */
	set_progress(client, NULL);
	set_verbose(client, -1);
	fd = find(client, build_id, 0, &path);
	end(client);
	if (fd >= 0)
		close(fd);
	return path;
}

/* libdebuginfod brings in libcurl, which would add 6 ms to every start if it were linked. */
struct tmk_elf *tmk_debuginfod_open(const char *build_id, bool is_debug)
{
	void *library = build_id && *build_id ?
				dlopen("libdebuginfod.so.1",
				       RTLD_LAZY | RTLD_NODELETE) :
				NULL;
	g_autofree char *path = NULL;
	struct tmk_error err;
	struct tmk_elf *elf;

	if (!library)
		return NULL;
	path = download(library, build_id, is_debug);
	dlclose(library);
	elf = path ? tmk_elf_open(path, &err) : NULL;
	if (elf && !tmk_build_ids_match(build_id, elf->build_id))
		g_clear_pointer(&elf, tmk_elf_close);
	return elf;
}
