// SPDX-License-Identifier: GPL-2.0-only
/*
 * Files are read when a row first needs them. So a decode that prints nothing
 * finds just the ones to copy, by the rules of every other decode.
 */
#include "session/pack.h"

#include <libelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/layout.h"
#include "session/decode.h"
#include "session/pack_stacks.h"
#include "session/symfs.h"
#include "symbols/images.h"
#include "util/draft.h"
#include "util/file.h"

struct pack {
	const char *capture;
	const char *directory; /* for programs, within that */
	bool is_all; /* also what only some commands need */
	struct tmk_pack_result *result;
};

/* Not in place: the old file may be mapped. */
static int save(struct pack *pack, const char *path, const char *data,
		size_t size, struct tmk_error *err)
{
	int fd = tmk_draft_open(path, err), ret;

	if (fd < 0)
		return fd;
	ret = tmk_write_all(fd, data, size) ? tmk_fail_errno(err, "%s", path) :
					      tmk_draft_publish(fd, path, err);
	close(fd);
	if (ret)
		return ret;
	pack->result->files++;
	pack->result->bytes += size;
	return 0;
}

/* A link could lead the copies out of the capture. */
static int make_binaries_directory(struct pack *pack, struct tmk_error *err)
{
	g_autofree char *path =
		g_build_filename(pack->capture, pack->directory, NULL);
	struct stat st;

	if (mkdir(path, 0700) && errno != EEXIST)
		return tmk_fail_errno(err, "cannot create %s", path);
	if (lstat(path, &st) || !S_ISDIR(st.st_mode))
		return tmk_fail(err, ENOTDIR,
				"%s is not a directory: move it away", path);
	return 0;
}

static int save_elf(struct pack *pack, const char *path,
		    const struct tmk_elf *elf, struct tmk_error *err)
{
	size_t size = 0;
	const char *data = elf_rawfile(elf->elf, &size);

	if (!data)
		return tmk_fail(err, EIO, "cannot read the file for %s: %s",
				path, elf_errmsg(-1));
	return save(pack, path, data, size, err);
}

static int save_dso(struct pack *pack, const struct tmk_dso *dso,
		    struct tmk_error *err)
{
	g_autofree char *path =
		tmk_dso_packed_path(dso, pack->capture, pack->directory);
	g_autofree char *debug = g_strconcat(path, ".debug", NULL);
	int ret;

	if (!dso->elf)
		return 0;
	ret = make_binaries_directory(pack, err);
	ret = ret ?: save_elf(pack, path, dso->elf, err);
	if (!ret && dso->debug && pack->is_all)
		ret = save_elf(pack, debug, dso->debug, err);
	if (!ret && pack->is_all)
		ret = tmk_symfs_link(pack->capture, dso, path,
				     dso->debug ? debug : NULL, err);
	return ret;
}

/* Anyone can put a link in /tmp, so only lines that were symbols are kept. */
static int save_jit_map(struct pack *pack, const struct tmk_jit_map *map,
			struct tmk_error *err)
{
	g_autofree char *name = g_path_get_basename(map->name);
	g_autofree char *path = g_build_filename(
		pack->capture, pack->is_all ? "" : pack->directory, name, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct tmk_symbol *symbol;

	if (!map->symbols->len || !access(path, F_OK))
		return 0;
	tmk_array_for_each(symbol, map->symbols)
		g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %s\n",
				       symbol->start,
				       symbol->end - symbol->start,
				       symbol->name);
	return make_binaries_directory(pack, err) ?:
		       save(pack, path, text->str, text->len, err);
}

static int save_kallsyms(struct pack *pack, const char *cached,
			 struct tmk_error *err)
{
	g_autofree char *path =
		g_build_filename(pack->capture, TMK_FILE_KALLSYMS, NULL);
	struct tmk_file *file = tmk_file_open_input(cached, "", err);
	g_autofree char *text = NULL;
	int ret;

	if (!file)
		return -EIO;
	text = tmk_file_load(file, 0, file->size, err);
	ret = text ? save(pack, path, text, file->size, err) : -EIO;
	tmk_file_close(file);
	return ret;
}

static int pack_images(struct pack *pack, const struct tmk_images *images,
		       struct tmk_error *err)
{
	const char *kallsyms = images->kernel_image.cached_kallsyms;
	int ret = kallsyms ? save_kallsyms(pack, kallsyms, err) : 0;
	GHashTableIter iter;
	void *each;

	g_hash_table_iter_init(&iter, images->dsos.all);
	while (!ret && g_hash_table_iter_next(&iter, &each, NULL))
		ret = save_dso(pack, each, err);
	g_hash_table_iter_init(&iter, images->jit_maps.by_pid);
	while (!ret && g_hash_table_iter_next(&iter, NULL, &each))
		ret = save_jit_map(pack, each, err);
	return ret;
}

int tmk_pack_check(const char *path, struct tmk_error *err)
{
	struct stat st;

	if (stat(path, &st))
		return tmk_fail_errno(err, "%s", path);
	if (!S_ISDIR(st.st_mode))
		return tmk_fail(
			err, ENOTDIR,
			"%s is not a directory: move it into a new one as " TMK_FILE_PERF
			", and pack that",
			path);
	if (access(path, W_OK))
		return tmk_fail_errno(err, "cannot write to %s", path);
	return 0;
}

int tmk_pack(struct tmk_query *query, bool is_all,
	     struct tmk_pack_result *result, struct tmk_error *err)
{
	struct tmk_pass pass = { .needs.parts = TMK_ROW_LOCATION };
	struct pack pack = { query->session->path,
			     is_all ? TMK_DIR_BINARIES : TMK_DIR_PROGRAMS,
			     is_all, result };
	int ret = tmk_decode(query, &pass, err);

	ret = ret ?: tmk_load_programs_of_stacks(query, err);
	ret = ret ?: tmk_decode_explain(query, err);
	return ret ?: pack_images(&pack, &query->images, err);
}
