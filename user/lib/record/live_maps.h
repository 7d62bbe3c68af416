/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code that each process has mapped, and has had lately, for unwinding its stacks
 * while the recording runs. Times are on CLOCK_MONOTONIC, and changes come in their
 * order. For one thread at a time.
 */
#ifndef TMK_RECORD_LIVE_MAPS_H
#define TMK_RECORD_LIVE_MAPS_H

#include "record/live_files.h"

struct tmk_live_map {
	u64 start;
	u64 end;
	u64 offset;
	u64 from;
	u64 until; /* UINT64_MAX while it lasts */
	struct tmk_live_file *file; /* NULL for memory that has none */
	u64 saved_in; /* the edition of struct tmk_wait_blocks that has it, or 0 */
};

struct tmk_live_maps {
	GHashTable *by_pid; /* a GArray of struct tmk_live_map */
	struct tmk_live_files files;
};

void tmk_live_maps_init(struct tmk_live_maps *maps);
void tmk_live_maps_deinit(struct tmk_live_maps *maps);

/* @map has no file or end of life yet. Its file is that of @id. */
void tmk_live_maps_add(struct tmk_live_maps *maps, u32 pid,
		       struct tmk_live_map map, const struct tmk_file_id *id);
/* As at an exec. */
void tmk_live_maps_clear(struct tmk_live_maps *maps, u32 pid, u64 time);
void tmk_live_maps_fork(struct tmk_live_maps *maps, u32 pid, u32 parent,
			u64 time);
/* Takes what /proc shows for the mappings from @time on. */
void tmk_live_maps_read(struct tmk_live_maps *maps, u32 pid, u64 time);
/* Changes were missed, so it reads all processes again that it knows. */
void tmk_live_maps_read_again(struct tmk_live_maps *maps, u64 time);

/* Nobody will ask about a time before @horizon. */
void tmk_live_maps_forget(struct tmk_live_maps *maps, u64 horizon, u64 now);

/* Valid until the next change, or NULL. */
struct tmk_live_map *tmk_live_maps_find(const struct tmk_live_maps *maps,
					u32 pid, u64 time, u64 address);

#endif
