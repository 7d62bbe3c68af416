// SPDX-License-Identifier: GPL-2.0-only
#include "record/live_files.h"

#include <sys/stat.h>

#include "record/live_maps.h"

#define VDSO "[vdso]"

static unsigned int hash_id(const void *key)
{
	return tmk_hash(((const struct tmk_file_id *)key)->inode, 32);
}

static gboolean equal_ids(const void *left, const void *right)
{
	const struct tmk_file_id *a = left, *b = right;

	return a->device == b->device && a->inode == b->inode &&
	       a->generation == b->generation && !strcmp(a->path, b->path);
}

static void close_file(struct tmk_live_file *file)
{
	g_clear_pointer(&file->cfi, tmk_cfi_destroy);
	g_clear_pointer(&file->elf, tmk_elf_close);
	g_clear_pointer(&file->opened, g_free);
}

static void destroy_file(void *data)
{
	struct tmk_live_file *file = data;

	close_file(file);
	g_free((char *)file->id.path);
	g_free(file);
}

void tmk_live_files_init(struct tmk_live_files *files)
{
	*files = (struct tmk_live_files){
		.all = g_hash_table_new_full(hash_id, equal_ids, destroy_file,
					     NULL),
		.notes = tmk_notes_create(),
	};
}

void tmk_live_files_deinit(struct tmk_live_files *files)
{
	g_hash_table_unref(files->all);
	tmk_notes_destroy(files->notes);
}

struct tmk_live_file *tmk_live_files_find(struct tmk_live_files *files,
					  const struct tmk_file_id *id)
{
	struct tmk_live_file *file;

	if (!id->inode && strcmp(id->path, VDSO) != 0)
		return NULL;
	file = g_hash_table_lookup(files->all, id);
	if (file)
		return file;
	file = g_new0(struct tmk_live_file, 1);
	file->id = *id;
	file->id.path = g_strdup(id->path);
	g_hash_table_add(files->all, file);
	return file;
}

static gboolean is_unused(void *file, void *value, void *data)
{
	return !((struct tmk_live_file *)file)->users;
}

void tmk_live_files_tidy(struct tmk_live_files *files)
{
	g_hash_table_foreach_remove(files->all, is_unused, NULL);
}

void tmk_live_files_begin_round(struct tmk_live_files *files)
{
	files->round++;
	files->to_realtime =
		(u64)(g_get_real_time() - g_get_monotonic_time()) * 1000;
}

static u64 nanoseconds(struct timespec time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* Anyone can set the first time, and a new link or mode changes the second. */
static u64 time_of_writing(const struct stat *st)
{
	return MIN(nanoseconds(st->st_mtim), nanoseconds(st->st_ctim));
}

/* An overlay file system may put its own bits above the inode's. */
static bool is_at(const struct tmk_live_file *file, const char *path,
		  struct stat *st)
{
	return !stat(path, st) && (u32)st->st_ino == (u32)file->id.inode;
}

static bool has_identity(const struct tmk_elf *elf,
			 const struct tmk_file_id *id)
{
	return (u32)elf->identity.inode == (u32)id->inode &&
	       (!id->generation || !elf->identity.generation ||
		id->generation == elf->identity.generation);
}

static void try_path(struct tmk_live_file *file, const char *path)
{
	struct tmk_error ignored;
	struct stat st;

	if (file->elf || !is_at(file, path, &st))
		return;
	file->elf = tmk_elf_open(path, &ignored);
	if (file->elf && !has_identity(file->elf, &file->id))
		g_clear_pointer(&file->elf, tmk_elf_close);
	if (!file->elf)
		return;
	file->opened = g_strdup(path);
	file->written = time_of_writing(&st);
}

/* A process that still runs leads to a file that was replaced, or is in a container. */
static void open_file(struct tmk_live_files *files, u32 pid,
		      const struct tmk_live_map *map)
{
	g_autofree char *mapped = g_strdup_printf("/proc/%u/map_files/%" PRIx64
						  "-%" PRIx64,
						  pid, map->start, map->end);
	struct tmk_live_file *file = map->file;
	g_autofree char *inside =
		g_strdup_printf("/proc/%u/root%s", pid, file->id.path);

	if (!file->id.inode)
		file->elf = tmk_elf_open_vdso();
	try_path(file, file->id.path);
	try_path(file, inside);
	try_path(file, mapped);
	if (file->elf)
		file->cfi = tmk_cfi_create(file->elf, NULL, file->id.path,
					   files->notes);
}

/* cp writes a new program into the old one's inode, and so into our mapping of it. */
static void check_file(struct tmk_live_files *files, u32 pid,
		       const struct tmk_live_map *map)
{
	struct tmk_live_file *file = map->file;
	struct stat st;

	file->checked = files->round;
	if (file->opened && (!is_at(file, file->opened, &st) ||
			     time_of_writing(&st) != file->written))
		close_file(file);
	if (!file->elf)
		open_file(files, pid, map);
}

/* A time in the future shows only that a clock is wrong. */
static bool was_rewritten(const struct tmk_live_files *files,
			  const struct tmk_live_map *map)
{
	return map->file->written > map->from + files->to_realtime &&
	       map->file->written < (u64)g_get_real_time() * 1000;
}

const struct tmk_frame_rule *tmk_live_files_rule(struct tmk_live_files *files,
						 u32 pid,
						 const struct tmk_live_map *map,
						 u64 address)
{
	u64 offset = address - map->start + map->offset;
	struct tmk_live_file *file = map->file;
	const struct tmk_region *region;

	if (file && file->checked != files->round)
		check_file(files, pid, map);
	if (!file || !file->elf || was_rewritten(files, map))
		return NULL;
	region = tmk_elf_region_of(file->elf, offset);
	return region ? tmk_cfi_find(file->cfi, offset - region->file_offset +
							region->address) :
			NULL;
}
