/* SPDX-License-Identifier: GPL-2.0-only */
/* The weight of each call stack of each thread. A stack is stored once, as a node. */
#ifndef TMK_ANALYSIS_TREE_H
#define TMK_ANALYSIS_TREE_H

#include "analysis/chain.h"
#include "analysis/stack.h"

/* The first that the capture has is its measure of time, as in a report. */
enum tmk_weight {
	TMK_CYCLES,
	TMK_INSTRUCTIONS,
	TMK_PERIODS,
	TMK_ROWS,
	TMK_WEIGHTS
};

/* A thread if it has no parent, and otherwise a frame. */
struct tmk_node {
	struct tmk_node *parent;
	union {
		/* Of PT and ETM, only inlined code has its address. */
		struct tmk_caller frame;
		struct {
			struct tmk_ids ids;
			const char *comm;
			const char *cgroup;
		};
	};
	u64 weights[TMK_WEIGHTS];
	struct tmk_node *link; /* the last callee; while trees merge, its copy */
	u32 depth;
};

struct tmk_tree {
	bool by_address; /* set first, to keep apart the addresses in a function */
	struct tmk_set *nodes;
	u64 totals[TMK_WEIGHTS];
	GHashTable *visits;
};

void tmk_tree_init(struct tmk_tree *tree,
		   const struct tmk_recording *recording);
void tmk_tree_deinit(struct tmk_tree *tree);

/* The nodes that have weight, in an order that does not depend on -j. */
GPtrArray *tmk_tree_list(const struct tmk_tree *tree);

/* One thread's part of a tree, with the functions that struct tmk_output_ops needs. */
void *tmk_tree_part_create(struct tmk_tree *tree, struct tmk_namer *namer);
void tmk_tree_part_add(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes);
void tmk_tree_part_gap(void *part);
void tmk_tree_part_end_stream(void *part, GString *bytes);
void tmk_tree_part_finish(struct tmk_tree *tree, void *part);

#endif
