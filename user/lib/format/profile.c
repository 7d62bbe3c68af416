// SPDX-License-Identifier: GPL-2.0-only
#include "format/profile.h"

struct profile {
	struct tmk_output output;
	struct tmk_tree tree;
	tmk_profile_fn write;
};

static struct tmk_tree *tree_of(struct tmk_output *output)
{
	return &((struct profile *)output)->tree;
}

static void profile_begin(struct tmk_output *output, GString *bytes)
{
	tmk_tree_init(tree_of(output), &output->recording);
}

static void *profile_create_part(struct tmk_output *output,
				 struct tmk_namer *namer)
{
	return tmk_tree_part_create(tree_of(output), namer);
}

static void profile_finish_part(struct tmk_output *output, void *part)
{
	tmk_tree_part_finish(tree_of(output), part);
}

static int profile_end(struct tmk_output *output, GString *bytes,
		       struct tmk_error *err)
{
	return ((struct profile *)output)
		->write(tree_of(output), &output->recording, bytes, err);
}

static void profile_deinit(struct tmk_output *output)
{
	tmk_tree_deinit(tree_of(output));
}

static const struct tmk_output_ops profile_ops = {
	.begin = profile_begin,
	.create_part = profile_create_part,
	.add = tmk_tree_part_add,
	.gap = tmk_tree_part_gap,
	.end_stream = tmk_tree_part_end_stream,
	.finish_part = profile_finish_part,
	.end = profile_end,
	.deinit = profile_deinit,
};

struct tmk_output *tmk_profile_create(tmk_profile_fn write, bool by_address)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->output = (struct tmk_output){
		.ops = &profile_ops,
		.takes_one_event = true,
		.wants = TMK_WANTS_STREAMS | TMK_WANTS_LOCATIONS |
			 TMK_WANTS_CALLS | TMK_WANTS_INLINED | TMK_WANTS_CHAINS,
	};
	profile->write = write;
	profile->tree.by_address = by_address;
	return &profile->output;
}

enum tmk_weight tmk_profile_weight(const struct tmk_tree *tree)
{
	enum tmk_weight weight = 0;

	while (weight < TMK_ROWS && !tree->totals[weight])
		weight++;
	return weight;
}
