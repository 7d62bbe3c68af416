/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the latest of many mappings that holds an address, in logarithmic time. */
#ifndef TMK_MODEL_MAP_INDEX_H
#define TMK_MODEL_MAP_INDEX_H

#include "model/code.h"
#include "model/sideband.h"

struct tmk_map_index;

struct tmk_map_index *tmk_map_index_create(const struct tmk_mapping **maps,
					   size_t count);
void tmk_map_index_destroy(struct tmk_map_index *index);

/*
 * Looks among the first @count mappings, and returns one more than the index
 * of the answer, or 0. Narrows @code to addresses that have the same answer.
 */
size_t tmk_map_index_find(const struct tmk_map_index *index, size_t count,
			  u64 address, struct tmk_code *code);

#endif
