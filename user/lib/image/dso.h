/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that tasks had mapped, each found and read when first needed. */
#ifndef TMK_IMAGE_DSO_H
#define TMK_IMAGE_DSO_H

#include <pthread.h>

#include "base/notes.h"
#include "image/elf_file.h"

struct tmk_dso {
	const char *path;
	const char *build_id; /* may be NULL */
	bool is_anonymous; /* memory with no file, as a JIT compiler maps */
	bool searched;
	struct tmk_elf *elf; /* NULL if it was not found */
	GArray *symbols;
	struct tmk_elf *debug; /* may be NULL */
	struct tmk_source_lines *lines;
};

/* Directories in which to look. Each may be NULL. */
struct tmk_dso_paths {
	const char *capture;
	const char *symfs;
	const char *build_id_cache;
};

struct tmk_dsos {
	struct tmk_dso_paths paths;
	struct tmk_notes *notes;
	pthread_mutex_t lock;
	GHashTable *all;
};

void tmk_dsos_init(struct tmk_dsos *dsos, const struct tmk_dso_paths *paths,
		   struct tmk_notes *notes);
void tmk_dsos_deinit(struct tmk_dsos *dsos);

/* The strings must be interned, and outlast @dsos. */
struct tmk_dso *tmk_dsos_get(struct tmk_dsos *dsos, const char *path,
			     const char *build_id);

/* Where a packed @capture has the file. The caller frees it. */
char *tmk_dso_packed_path(const struct tmk_dso *dso, const char *capture);

/* Thread safe. Returns whether the file is there. */
bool tmk_dso_load(struct tmk_dsos *dsos, struct tmk_dso *dso);

#endif /* TMK_IMAGE_DSO_H */
