/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts the bytes of a chunk of CoreSight trace by the CPU that wrote them. */
#ifndef TMK_SOURCE_ETM_LANES_H
#define TMK_SOURCE_ETM_LANES_H

#include "source/etm_unit.h"
#include "source/source.h"

#define TMK_ETM_SYNC_SIZE 12

/*
 * One CPU's bytes. A chunk answers for what follows each sync point that begins
 * in it, so a lane goes on past the chunk's end, to the second one there.
 */
struct tmk_etm_lane {
	const struct tmk_etm_cpu *cpu; /* NULL if nobody has its ID */
	GByteArray *bytes;
	size_t own; /* how many of them lie in the chunk */
	GArray *syncs; /* u64: where each sync point begins */
	GArray *gaps; /* u64: where bytes are missing */
	GArray *marks; /* where in the chunk they came from */
	size_t searched;
	bool open;
};

struct tmk_etm_lanes {
	const struct tmk_chunk *chunk;
	bool formatted; /* otherwise all is in the first lane */
	bool strangers_expected; /* IDs of nobody are no sign of damage */
	bool stranger_noted;
	u8 id;
	struct tmk_etm_lane lane[TMK_ETM_IDS];
};

/* The caller has set the flags, and @cpu in every lane. */
void tmk_etm_lanes_fill(struct tmk_etm_lanes *lanes,
			const struct tmk_chunk *chunk);

/* Frees the bytes, and leaves all zero. */
void tmk_etm_lanes_clear(struct tmk_etm_lanes *lanes);

/* About where in the chunk, or after it, the lane's byte @index lies. */
u64 tmk_etm_lane_offset(const struct tmk_etm_lane *lane, size_t index);

bool tmk_etm_lane_is_padding(const struct tmk_etm_lane *lane, size_t begin,
			     size_t end);

/* Notes damage at the lane's byte @index, under the lane's CPU. */
void tmk_etm_lane_damage(const struct tmk_etm_lane *lane,
			 const struct tmk_chunk *chunk, size_t index,
			 const char *what);

#endif /* TMK_SOURCE_ETM_LANES_H */
