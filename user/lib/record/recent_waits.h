/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of waits that have left the ring and are not yet saved, in bounded memory.
 * They keep their stack bytes until they are saved or memory runs short. For one thread
 * at a time.
 */
#ifndef TMK_RECORD_RECENT_WAITS_H
#define TMK_RECORD_RECENT_WAITS_H

#include "record/wait_blocks.h"

struct tmk_recent_waits {
	struct tmk_wait_blocks *blocks;
	u32 flags; /* TMK_WAITS_* */
	size_t max_bytes; /* of each of the first two queues */
	GQueue slabs; /* of raw records */
	GQueue unwound; /* older ones, as marker blocks */
	GQueue spare; /* slabs */
	size_t unwound_bytes;
	/* There was no room even for these, of which the last ended at that stamp. */
	u64 dropped;
	u64 dropped_until;
};

/* Which records a capture gets. */
struct tmk_wait_window {
	u64 from; /* both are stamps */
	u64 until;
	GHashTable *pids; /* NULL for all */
};

/* The caller sets the first three fields, and the rest to zero. */
void tmk_recent_waits_deinit(struct tmk_recent_waits *recent);

void tmk_recent_waits_add(struct tmk_recent_waits *recent,
			  const struct tmk_raw_header *raw);
/* So many were lost shortly before @now. */
void tmk_recent_waits_lose(struct tmk_recent_waits *recent, u64 count, u64 now);

/* Unwinds the oldest, if there are too many. The mappings must be up to date. */
void tmk_recent_waits_shrink(struct tmk_recent_waits *recent);

/* Drops what ended before the stamp @horizon. */
void tmk_recent_waits_forget(struct tmk_recent_waits *recent, u64 horizon);
/* The time of the oldest record that is not unwound, or else @now. */
u64 tmk_recent_waits_oldest(const struct tmk_recent_waits *recent, u64 now);

/* Appends marker blocks to @fd. */
int tmk_recent_waits_write(struct tmk_recent_waits *recent,
			   const struct tmk_wait_window *window, int fd,
			   struct tmk_error *err);

#endif
