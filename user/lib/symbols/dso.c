// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dso.h"

#include <sys/utsname.h>

#include "symbols/debug.h"

#include "capture/layout.h"
#include "symbols/cfi.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/namesakes.h"
#include "symbols/plt.h"

#define VDSO "[vdso]"

static unsigned int hash_dso(const void *key)
{
	const struct tmk_dso *dso = key;

	return g_direct_hash(dso->path) ^ g_direct_hash(dso->build_id) ^
	       dso->inode;
}

static gboolean equal_dsos(const void *left, const void *right)
{
	const struct tmk_dso *a = left, *b = right;

	return a->path == b->path && a->build_id == b->build_id &&
	       a->inode == b->inode &&
	       (a->generation == b->generation || !a->generation ||
		!b->generation);
}

static void destroy_dso(void *data)
{
	struct tmk_dso *dso = data;

	g_clear_pointer(&dso->symbols, g_array_unref);
	g_free(dso->namesakes);
	g_clear_pointer(&dso->cfi, tmk_cfi_destroy);
	g_clear_pointer(&dso->lines, tmk_lines_table_destroy);
	tmk_elf_close(dso->mini_debug);
	tmk_elf_close(dso->debug);
	tmk_elf_close(dso->elf);
	g_free(dso);
}

bool tmk_path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon",	  "[anon",     "[heap]",
		"/anon_hugepage", "/dev/zero", "/memfd:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return false;
}

static void add_file(struct tmk_dsos *dsos, const struct tmk_mapped_file *file)
{
	struct tmk_dso *dso, key = {
		.path = file->path,
		.build_id =
			file->build_id ?:
				g_hash_table_lookup(dsos->sideband->build_ids,
						    file->path),
	};

	if (!key.build_id) {
		key.inode = file->inode;
		key.generation = file->generation;
	}
	dso = g_hash_table_lookup(dsos->all, &key);
	if (!dso) {
		dso = g_memdup2(&key, sizeof(key));
		dso->is_anonymous = tmk_path_is_anonymous(file->path);
		g_hash_table_add(dsos->all, dso);
	}
	dso->pid = file->pid;
	g_hash_table_insert(dsos->by_file, (void *)file, dso);
}

void tmk_dsos_init(struct tmk_dsos *dsos, const struct tmk_dso_paths *paths,
		   const struct tmk_sideband *sideband, struct tmk_notes *notes)
{
	const struct tmk_mapping *map;

	*dsos = (struct tmk_dsos){
		.paths = *paths,
		.sideband = sideband,
		.notes = notes,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.all = g_hash_table_new_full(hash_dso, equal_dsos, destroy_dso,
					     NULL),
		.by_file = g_hash_table_new(NULL, NULL),
	};
	tmk_array_for_each(map, sideband->maps)
		if (!tmk_dso_of(dsos, map))
			add_file(dsos, map->file);
}

void tmk_dsos_deinit(struct tmk_dsos *dsos)
{
	g_clear_pointer(&dsos->by_file, g_hash_table_unref);
	g_clear_pointer(&dsos->all, g_hash_table_unref);
}

static char *packed_path(const struct tmk_dso *dso, u64 inode,
			 const char *capture, const char *directory)
{
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, dso->path, -1);
	g_autofree char *name =
		inode ? g_strdup_printf("%s-%" PRIu64, hash, inode) : NULL;

	return g_build_filename(capture, directory,
				dso->build_id ?:
					name  ?:
						hash,
				NULL);
}

char *tmk_dso_packed_path(const struct tmk_dso *dso, const char *capture,
			  const char *directory)
{
	return packed_path(dso, dso->inode, capture, directory);
}

/* Copies that the user or perf has put aside. Only their build id is checked. */
static void list_copies(const struct tmk_dsos *dsos, const struct tmk_dso *dso,
			GPtrArray *list)
{
	g_autofree char *name = g_path_get_basename(dso->path);
	const struct tmk_dso_paths *paths = &dsos->paths;
	bool is_vdso = !strcmp(name, VDSO);
	const char *id = dso->build_id;

	if (paths->capture && is_vdso)
		g_ptr_array_add(list, g_build_filename(paths->capture,
						       TMK_FILE_VDSO, NULL));
	if (paths->symfs)
		g_ptr_array_add(list, g_build_filename(paths->symfs, dso->path,
						       NULL));
	/* Only a build id makes a match by name alone safe. */
	if (paths->symfs && id)
		g_ptr_array_add(list,
				g_build_filename(paths->symfs, name, NULL));
	if (paths->capture) {
		g_ptr_array_add(list, tmk_dso_packed_path(dso, paths->capture,
							  TMK_DIR_BINARIES));
		g_ptr_array_add(list, tmk_dso_packed_path(dso, paths->capture,
							  TMK_DIR_PROGRAMS));
	}
	if (paths->capture && dso->inode)
		g_ptr_array_add(list, packed_path(dso, 0, paths->capture,
						  TMK_DIR_BINARIES));
	if (paths->build_id_cache && id)
		g_ptr_array_add(
			list, g_strdup_printf("%s/.build-id/%.2s/%s/%s",
					      paths->build_id_cache, id, id + 2,
					      is_vdso ? "vdso" : "elf"));
}

/* Its own path, here and in the container of a process that may still run. */
static void list_originals(const struct tmk_dsos *dsos,
			   const struct tmk_dso *dso, GPtrArray *list)
{
	if (!g_path_is_absolute(dso->path) ||
	    (dsos->paths.symfs && !dso->build_id))
		return;
	g_ptr_array_add(list, g_strdup(dso->path));
	if (dso->build_id || dso->inode)
		g_ptr_array_add(list, g_strdup_printf("/proc/%u/root%s",
						      dso->pid, dso->path));
}

/* What shows that @elf is not the file that ran, or NULL. */
static const char *find_difference(const struct tmk_dsos *dsos,
				   const struct tmk_dso *dso,
				   const struct tmk_elf *elf, bool is_copy)
{
	const struct tmk_file_identity *file = &elf->identity;
	bool has_generations = dso->generation && file->generation;

	if (dso->build_id)
		return tmk_build_ids_match(dso->build_id, elf->build_id) ?
			       NULL :
			       "it has another build id";
	if (is_copy)
		return NULL;
	/* An overlay file system may put its own bits above the inode's. */
	if (dso->inode &&
	    ((u32)dso->inode != (u32)file->inode ||
	     (has_generations && dso->generation != file->generation)))
		return "it has another inode";
	if (tmk_sideband_is_foreign(dsos->sideband) && !has_generations)
		return "the capture is from another host";
	return file->changed > dsos->sideband->written ?
		       "it has changed since" :
		       NULL;
}

static void read_symbols(struct tmk_dsos *dsos, struct tmk_dso *dso)
{
	GElf_Shdr header;
	bool has_symtab;

	dso->symbols = tmk_array_new(struct tmk_symbol);
	has_symtab = tmk_elf_add_symbols(dso->elf, dso->symbols);
	dso->debug = tmk_debug_file_open(dsos, dso);
	if (!dso->debug && !has_symtab && dsos->paths.uses_debuginfod)
		dso->debug = tmk_debuginfod_open(dso->elf->build_id, true);
	if (!dso->debug && !has_symtab)
		dso->mini_debug = tmk_elf_open_mini_debug(dso->elf);
	if (dso->debug || dso->mini_debug)
		has_symtab |= tmk_elf_add_symbols(dso->debug ?: dso->mini_debug,
						  dso->symbols);
	dso->is_stripped = !has_symtab;
	dso->has_lines = tmk_elf_section(dso->debug ?: dso->elf, ".debug_info",
					 &header) ||
			 tmk_elf_section(dso->elf, ".zdebug_info", &header) ||
			 dsos->paths.uses_debuginfod;
	tmk_plt_add_symbols(dso->elf, dso->symbols);
	tmk_symtab_finish(dso->symbols);
	tmk_find_overloads(dso->symbols);
	dso->namesakes =
		tmk_separate_namesakes(dso->symbols, dsos->sideband->names);
	dso->program = (struct tmk_program){ dso->path, dso->elf->build_id,
					     dso->elf->text.address,
					     !tmk_elf_is_library(dso->elf) };
}

/* Without a build id, our vdso fits if kernel and host are the same and no task is 32-bit. */
static bool had_our_vdso(const struct tmk_sideband *sideband)
{
	const struct tmk_mapping *map;
	struct utsname system;

	if (uname(&system) || g_strcmp0(sideband->host, system.nodename) ||
	    g_strcmp0(sideband->release, system.release))
		return false;
	tmk_array_for_each(map, sideband->maps)
		if (map->start <= UINT32_MAX && !strcmp(map->file->path, VDSO))
			return false;
	return true;
}

static struct tmk_elf *open_our_vdso(const struct tmk_dsos *dsos,
				     const struct tmk_dso *dso)
{
	struct tmk_elf *elf = strcmp(dso->path, VDSO) ? NULL :
							tmk_elf_open_vdso();

	if (elf && !(dso->build_id ?
			     tmk_build_ids_match(dso->build_id, elf->build_id) :
			     had_our_vdso(dsos->sideband)))
		g_clear_pointer(&elf, tmk_elf_close);
	return elf;
}

static void search(struct tmk_dsos *dsos, struct tmk_dso *dso)
{
	g_autoptr(GPtrArray) paths = tmk_ptr_array_new(g_free);
	g_autofree char *obstacle = NULL;
	unsigned int i, copies;
	struct tmk_error err;

	/* The kernel makes this page, for the instructions that uprobes displace. */
	if (g_str_has_prefix(dso->path, "[uprobes"))
		return;
	list_copies(dsos, dso, paths);
	copies = paths->len;
	list_originals(dsos, dso, paths);
	for (i = 0; !dso->elf && i < paths->len; i++) {
		const char *path = paths->pdata[i], *difference;

		dso->elf = tmk_elf_open(path, &err);
		if (!dso->elf) {
			tmk_note_if_exhausted(dsos->notes, &err);
			if (!obstacle && i <= copies && err.code != ENOENT &&
			    err.code != ENOTDIR)
				obstacle = g_strdup(err.message);
			continue;
		}
		difference = find_difference(dsos, dso, dso->elf, i < copies);
		if (!difference)
			break;
		g_clear_pointer(&dso->elf, tmk_elf_close);
		if (!obstacle)
			obstacle = g_strdup_printf(
				"%s is not the file that ran, as %s; it is not used",
				path, difference);
	}

	dso->elf = dso->elf ?: open_our_vdso(dsos, dso);
	if (!dso->elf && dsos->paths.uses_debuginfod)
		dso->elf = tmk_debuginfod_open(dso->build_id, false);
	if (dso->elf)
		read_symbols(dsos, dso);
	else if (obstacle)
		tmk_note(dsos->notes, "%s (try --symfs)", obstacle);
	else
		tmk_note(dsos->notes, "%s was not found (try --symfs)",
			 dso->path);
	if (dso->elf && i >= copies && !dso->build_id && !dso->inode)
		tmk_note(
			dsos->notes,
			"%s is used unchecked: the capture has neither its build id nor its inode",
			dso->path);
}

bool tmk_dso_load(struct tmk_dsos *dsos, struct tmk_dso *dso)
{
	if (!__atomic_load_n(&dso->searched, __ATOMIC_ACQUIRE)) {
		pthread_mutex_lock(&dsos->lock);
		if (!dso->searched)
			search(dsos, dso);
		/* Pairs with the load above, to publish what was found. */
		__atomic_store_n(&dso->searched, true, __ATOMIC_RELEASE);
		pthread_mutex_unlock(&dsos->lock);
	}
	return dso->elf;
}
