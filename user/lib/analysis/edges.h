/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each range of code ran and each branch was taken, in each program. */
#ifndef TMK_ANALYSIS_EDGES_H
#define TMK_ANALYSIS_EDGES_H

#include "symbols/namer.h"
#include "model/original.h"
#include "util/set.h"

enum tmk_edge_kind {
	/*
	 * From its first instruction to its last, with no branch before that. A branch
	 * stack shows only taken branches, so there it is the same as a range.
	 */
	TMK_EDGE_BLOCK,
	TMK_EDGE_RANGE, /* the same, over branches that were not taken */
	TMK_EDGE_BRANCH,
};

/* The end of a branch that lies outside its program. */
#define TMK_OUTSIDE UINT64_MAX

struct tmk_edge {
	const struct tmk_program *program;
	u64 kind;
	u64 from;
	u64 to;
	u64 count;
	u64 mispredicted;
};

struct tmk_set *tmk_edges_create(void);

/* One thread's counts, with the functions that struct tmk_output_ops needs. */
void *tmk_edges_part_create(struct tmk_namer *namer,
			    const struct tmk_original *original);
void tmk_edges_part_add(void *part, const struct tmk_row *rows, size_t count,
			GString *bytes);
void tmk_edges_part_gap(void *part);
void tmk_edges_part_finish(struct tmk_set *edges, void *part);

#endif
