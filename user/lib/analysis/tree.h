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
	TMK_NANOSECONDS, /* from the threads' history */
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
	const char *time_name; /* of TMK_NANOSECONDS, if no other weight counts */
	struct tmk_set *nodes;
	u64 totals[TMK_WEIGHTS];
	GHashTable *visits;
};

/* Decodes the query's first event. Call tmk_tree_deinit() also if this fails. */
int tmk_tree_build(struct tmk_tree *tree, struct tmk_query *query,
		   struct tmk_error *err);
/* In its place, for a tree that starts empty. */
void tmk_tree_init(struct tmk_tree *tree);
void tmk_tree_deinit(struct tmk_tree *tree);

/* These two add the node if need be. */
struct tmk_node *tmk_tree_thread(struct tmk_tree *tree, struct tmk_owner owner);
struct tmk_node *tmk_tree_callee(struct tmk_tree *tree, struct tmk_node *caller,
				 struct tmk_caller frame);

/* The best measure of time that the tree has. */
enum tmk_weight tmk_tree_weight(const struct tmk_tree *tree);

/* The nodes that have weight, in an order that does not depend on -j. */
GPtrArray *tmk_tree_list(const struct tmk_tree *tree);

#endif
