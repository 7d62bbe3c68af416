/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that running processes have mapped, each opened when a stack first needs it. */
#ifndef TMK_RECORD_LIVE_FILES_H
#define TMK_RECORD_LIVE_FILES_H

#include "symbols/cfi.h"

struct tmk_live_map;

struct tmk_file_id {
	const char *path;
	u64 device;
	u64 inode;
	u32 generation; /* 0 if it is not known */
};

struct tmk_live_file {
	struct tmk_file_id id;
	unsigned int users;
	u64 checked; /* the round in which it was last looked at */
	char *opened; /* the path by which @elf was found */
	u64 written; /* when its contents last changed, on CLOCK_REALTIME */
	struct tmk_elf *elf;
	struct tmk_cfi *cfi;
};

struct tmk_live_files {
	GHashTable *all;
	struct tmk_notes *notes; /* nobody reads them */
	u64 round;
	u64 to_realtime; /* from CLOCK_MONOTONIC */
};

void tmk_live_files_init(struct tmk_live_files *files);
void tmk_live_files_deinit(struct tmk_live_files *files);

/* NULL for memory with no file. Without a user, it lasts until the next tidying. */
struct tmk_live_file *tmk_live_files_find(struct tmk_live_files *files,
					  const struct tmk_file_id *id);
void tmk_live_files_tidy(struct tmk_live_files *files);

/* Each file will be checked for changes before its next use. */
void tmk_live_files_begin_round(struct tmk_live_files *files);

/* The rule at @address in @map of @pid, or NULL. */
const struct tmk_frame_rule *tmk_live_files_rule(struct tmk_live_files *files,
						 u32 pid,
						 const struct tmk_live_map *map,
						 u64 address);

static inline void tmk_live_file_get(struct tmk_live_file *file)
{
	if (file)
		file->users++;
}

static inline void tmk_live_file_put(struct tmk_live_file *file)
{
	if (file)
		file->users--;
}

#endif
