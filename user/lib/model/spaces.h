/* SPDX-License-Identifier: GPL-2.0-only */
/* What each process had mapped where, at each moment. */
#ifndef TMK_MODEL_SPACES_H
#define TMK_MODEL_SPACES_H

#include "model/code.h"
#include "model/sideband.h"

struct tmk_spaces;

/* @maps is a list of @sideband, which must outlive the result. */
struct tmk_spaces *tmk_spaces_create(const struct tmk_sideband *sideband,
				     const GArray *maps);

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
 * those between which the answer holds. A mapping that a lost record may have
 * replaced is not found.
 */
const struct tmk_mapping *tmk_spaces_find(const struct tmk_spaces *spaces,
					  u32 pid, u64 time, u64 address,
					  struct tmk_code *code);
/* The same, but returns a mapping that is withdrawn too. */
const struct tmk_mapping *tmk_spaces_find_last(const struct tmk_spaces *spaces,
					       u32 pid, u64 time, u64 address,
					       struct tmk_code *code);

/* Whether the capture has every mapping in which @pid can be traced at @time. */
bool tmk_spaces_knows_all(const struct tmk_spaces *spaces, u32 pid, u64 time);

#endif /* TMK_MODEL_SPACES_H */
