/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each range of code ran and each branch was taken, in each program. */
#ifndef TMK_ANALYSIS_EDGES_H
#define TMK_ANALYSIS_EDGES_H

#include "session/decode.h"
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

/* Decodes the query into *@edges, a new set of struct tmk_edge, even if it fails. */
int tmk_edges_count(struct tmk_query *query, struct tmk_set **edges,
		    struct tmk_error *err);

#endif
