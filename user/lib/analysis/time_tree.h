/* SPDX-License-Identifier: GPL-2.0-only */
/* A tree of call stacks that is weighted by the times in each thread's history. */
#ifndef TMK_ANALYSIS_TIME_TREE_H
#define TMK_ANALYSIS_TIME_TREE_H

#include "analysis/tree.h"

enum tmk_profile {
	TMK_PROFILE_EVENT, /* one of the capture's own */
	TMK_PROFILE_OFF_CPU,
	TMK_PROFILE_WALL,
	TMK_PROFILES
};

/* What --event calls them. The first is NULL. */
extern const char *const tmk_profile_names[TMK_PROFILES];

/* As tmk_tree_build(), for any @profile. */
int tmk_profile_build(struct tmk_tree *tree, struct tmk_query *query,
		      enum tmk_profile profile, struct tmk_error *err);

#endif
