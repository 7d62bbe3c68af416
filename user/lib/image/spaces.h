/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process had mapped where, at each moment. */
#ifndef TMK_IMAGE_SPACES_H
#define TMK_IMAGE_SPACES_H

#include "base/sideband.h"
#include "image/dso.h"

struct tmk_mapping {
	u64 time;
	u64 start;
	u64 size;
	u64 offset;
	struct tmk_dso *dso;
	/* Around it and those just before: see spaces.c. */
	u64 lowest;
	u64 highest;
};

struct tmk_spaces;

struct tmk_spaces *tmk_spaces_create(const struct tmk_sideband *sideband,
				     struct tmk_dsos *dsos);
void tmk_spaces_destroy(struct tmk_spaces *spaces);

/*
 * Adds to @mappings all that @pid had mapped during @period. What it inherited
 * has the time of its fork. @listed keeps any from being added twice.
 */
void tmk_spaces_list(const struct tmk_spaces *spaces, u32 pid,
		     struct tmk_period period, GHashTable *listed,
		     GArray *mappings);

/*
 * A @pid of TMK_NO_ID is the kernel. Sets the addresses and times of @code to
 * those between which the answer holds.
 */
const struct tmk_mapping *tmk_spaces_find(const struct tmk_spaces *spaces,
					  u32 pid, u64 time, u64 address,
					  struct tmk_code *code);

#endif /* TMK_IMAGE_SPACES_H */
