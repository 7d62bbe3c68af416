// SPDX-License-Identifier: GPL-2.0-only
#include "image/dso.h"

#include "image/debug.h"

#include "capture/layout.h"

static unsigned int hash_dso(const void *key)
{
	const struct tmk_dso *dso = key;

	return g_direct_hash(dso->path) ^ g_direct_hash(dso->build_id);
}

static gboolean equal_dsos(const void *left, const void *right)
{
	const struct tmk_dso *a = left, *b = right;

	return a->path == b->path && a->build_id == b->build_id;
}

static void destroy_dso(void *data)
{
	struct tmk_dso *dso = data;

	g_clear_pointer(&dso->symbols, g_array_unref);
	g_clear_pointer(&dso->lines, tmk_source_lines_destroy);
	tmk_elf_close(dso->debug);
	tmk_elf_close(dso->elf);
	g_free(dso);
}

void tmk_dsos_init(struct tmk_dsos *dsos, const struct tmk_dso_paths *paths,
		   struct tmk_notes *notes)
{
	*dsos = (struct tmk_dsos){
		.paths = *paths,
		.notes = notes,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.all = g_hash_table_new_full(hash_dso, equal_dsos, destroy_dso,
					     NULL),
	};
}

void tmk_dsos_deinit(struct tmk_dsos *dsos)
{
	g_clear_pointer(&dsos->all, g_hash_table_unref);
}

static bool is_anonymous(const char *path)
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

struct tmk_dso *tmk_dsos_get(struct tmk_dsos *dsos, const char *path,
			     const char *build_id)
{
	struct tmk_dso key = { .path = path, .build_id = build_id };
	struct tmk_dso *dso = g_hash_table_lookup(dsos->all, &key);

	if (!dso) {
		dso = g_memdup2(&key, sizeof(key));
		dso->is_anonymous = is_anonymous(path);
		g_hash_table_add(dsos->all, dso);
	}
	return dso;
}

char *tmk_dso_packed_path(const struct tmk_dso *dso, const char *capture)
{
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, dso->path, -1);

	return g_build_filename(capture, TMK_DIR_BINARIES,
				dso->build_id ?: hash, NULL);
}

static GPtrArray *list_candidates(const struct tmk_dsos *dsos,
				  const struct tmk_dso *dso)
{
	g_autofree char *name = g_path_get_basename(dso->path);
	GPtrArray *paths = tmk_ptr_array_new(g_free);
	const char *id = dso->build_id;

	if (dsos->paths.capture && !strcmp(name, "[vdso]"))
		g_ptr_array_add(paths, g_build_filename(dsos->paths.capture,
							"vdso", NULL));
	if (dsos->paths.symfs) {
		g_ptr_array_add(paths, g_build_filename(dsos->paths.symfs,
							dso->path, NULL));
		/* Only a build id makes a match by name alone safe. */
		if (id)
			g_ptr_array_add(paths,
					g_build_filename(dsos->paths.symfs,
							 name, NULL));
	}
	if (dsos->paths.capture)
		g_ptr_array_add(paths,
				tmk_dso_packed_path(dso, dsos->paths.capture));
	if (id && dsos->paths.build_id_cache)
		g_ptr_array_add(
			paths,
			g_strdup_printf("%s/.build-id/%.2s/%s/%s",
					dsos->paths.build_id_cache, id, id + 2,
					strcmp(name, "[vdso]") != 0 ? "elf" :
								      "vdso"));
	if (g_path_is_absolute(dso->path) && (id || !dsos->paths.symfs))
		g_ptr_array_add(paths, g_strdup(dso->path));
	return paths;
}

static void search(struct tmk_dsos *dsos, struct tmk_dso *dso)
{
	g_autoptr(GPtrArray) paths = list_candidates(dsos, dso);
	const char *mismatch = NULL;
	struct tmk_error err;

	for (unsigned int i = 0; !dso->elf && i < paths->len; i++) {
		dso->elf = tmk_elf_open(paths->pdata[i], &err);
		if (dso->elf && dso->build_id &&
		    !tmk_build_ids_match(dso->build_id, dso->elf->build_id)) {
			mismatch = paths->pdata[i];
			g_clear_pointer(&dso->elf, tmk_elf_close);
		}
	}
	if (dso->elf) {
		dso->symbols = tmk_array_new(struct tmk_symbol);
		tmk_elf_add_symbols(dso->elf, dso->symbols);
		dso->debug = tmk_debug_file_open(&dsos->paths, dso);
		if (dso->debug)
			tmk_elf_add_symbols(dso->debug, dso->symbols);
		tmk_symtab_finish(dso->symbols);
	} else if (mismatch) {
		tmk_note(
			dsos->notes,
			"%s is not the file that ran, whose build id is %s; it is not used",
			mismatch, dso->build_id);
	} else if (dso->path[0] == '/' && dso->path[1] != '/') {
		tmk_note(dsos->notes, "%s was not found (try --symfs)",
			 dso->path);
	}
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
