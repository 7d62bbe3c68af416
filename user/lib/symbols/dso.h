/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that tasks had mapped, each found and read when first needed. */
#ifndef TMK_SYMBOLS_DSO_H
#define TMK_SYMBOLS_DSO_H

#include <pthread.h>

#include "model/code.h"
#include "model/sideband.h"
#include "symbols/elf_file.h"
#include "util/notes.h"

struct tmk_dso {
	const char *path;
	const char *build_id; /* may be NULL */
	u64 inode; /* as in struct tmk_mapped_file, if there is no build id */
	u32 generation;

	u32 pid; /* of one process that mapped it */
	bool is_anonymous; /* memory with no file, as a JIT compiler maps */
	bool searched;
	struct tmk_elf *elf; /* NULL if it was not found */
	GArray *symbols;
	char *namesakes; /* see namesakes.h */
	struct tmk_elf *debug; /* either may be NULL */
	struct tmk_elf *mini_debug;
	bool has_lines; /* or debuginfod may have them */
	bool is_stripped;
	bool noted_stripped;
	struct tmk_program program;
	struct tmk_lines_table *lines; /* each is made when it is first needed */
	struct tmk_cfi *cfi;
};

/* Where to look. Each directory may be NULL. */
struct tmk_dso_paths {
	const char *capture;
	const char *symfs;
	const char *build_id_cache;
	bool uses_debuginfod;
};

struct tmk_dsos {
	struct tmk_dso_paths paths;
	const struct tmk_sideband *sideband;
	struct tmk_notes *notes;
	pthread_mutex_t lock;
	GHashTable *all;
	GHashTable *by_file; /* by struct tmk_mapped_file */
};

void tmk_dsos_init(struct tmk_dsos *dsos, const struct tmk_dso_paths *paths,
		   const struct tmk_sideband *sideband,
		   struct tmk_notes *notes);
void tmk_dsos_deinit(struct tmk_dsos *dsos);

/* Whether the kernel's name for a mapping is that of memory with no file. */
bool tmk_path_is_anonymous(const char *path);

/* The file of one of the sideband's mappings of code. */
static inline struct tmk_dso *tmk_dso_of(const struct tmk_dsos *dsos,
					 const struct tmk_mapping *mapping)
{
	return g_hash_table_lookup(dsos->by_file, mapping->file);
}

/* Where @directory of @capture has a copy of the file. The caller frees it. */
char *tmk_dso_packed_path(const struct tmk_dso *dso, const char *capture,
			  const char *directory);

/* Thread safe. Returns whether the file is there. */
bool tmk_dso_load(struct tmk_dsos *dsos, struct tmk_dso *dso);

#endif /* TMK_SYMBOLS_DSO_H */
