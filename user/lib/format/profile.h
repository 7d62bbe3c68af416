/* SPDX-License-Identifier: GPL-2.0-only */
/* What the outputs have in common that write a tree of call stacks. */
#ifndef TMK_FORMAT_PROFILE_H
#define TMK_FORMAT_PROFILE_H

#include "analysis/tree.h"
#include "format/output.h"

typedef int (*tmk_profile_fn)(const struct tmk_tree *tree,
			      const struct tmk_recording *recording,
			      GString *bytes, struct tmk_error *err);

/* @write is called once the tree is whole. */
struct tmk_output *tmk_profile_create(tmk_profile_fn write, bool by_address);

/* The best measure of time that the tree has. */
enum tmk_weight tmk_profile_weight(const struct tmk_tree *tree);

#endif
