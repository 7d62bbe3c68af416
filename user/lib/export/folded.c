// SPDX-License-Identifier: GPL-2.0-only
/* One line for each call stack of each thread, as flame graph tools read it. */
#include <inttypes.h>

#include "format/frames.h"
#include "analysis/tree.h"
#include "export/export.h"
#include "util/text.h"

struct line {
	char *stack;
	u64 weight;
};

static void put_thread(GString *to, const struct tmk_node *node)
{
	g_autofree char *name =
		tmk_text_for_terminal(node->comm ?: "[unknown]");

	tmk_put_frame_name(to, name);
	if (node->ids.tid == TMK_NO_ID)
		return;
	if (node->ids.pid == TMK_NO_ID)
		g_string_append_printf(to, "-?/%u", node->ids.tid);
	else
		g_string_append_printf(to, "-%u/%u", node->ids.pid,
				       node->ids.tid);
}

static char *format_node(const struct tmk_node *node)
{
	GString *text = g_string_new(NULL);

	if (node->parent)
		tmk_put_frame(text, &node->frame);
	else
		put_thread(text, node);
	return g_string_free(text, FALSE);
}

static char *format_stack(const struct tmk_node *node, GHashTable *labels)
{
	g_autofree char **path = g_new0(char *, node->depth + 2);

	for (; node; node = node->parent) {
		path[node->depth] = g_hash_table_lookup(labels, node);
		if (path[node->depth])
			continue;
		path[node->depth] = format_node(node);
		g_hash_table_insert(labels, (void *)node, path[node->depth]);
	}
	return g_strjoinv("", path);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->stack,
		      ((const struct line *)b)->stack);
}

static GArray *list_lines(const struct tmk_tree *tree)
{
	g_autoptr(GHashTable)
		labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	enum tmk_weight weight = tmk_tree_weight(tree);
	GArray *lines = tmk_array_new(struct line);
	const struct tmk_node *node;

	tmk_set_for_each(node, tree->nodes)
		if (node->weights[weight])
			g_array_append_vals(
				lines,
				&(struct line){ format_stack(node, labels),
						node->weights[weight] },
				1);
	g_array_sort(lines, compare_lines);
	return lines;
}

static void write_folded(const struct tmk_tree *tree, GString *bytes)
{
	g_autoptr(GArray) lines = list_lines(tree);
	struct line *line;

	tmk_array_for_each(line, lines) {
		/* Addresses in one function, and functions in different files, have one name. */
		if (line != tmk_array_last(lines, struct line) &&
		    !compare_lines(line, line + 1))
			line[1].weight += line->weight;
		else
			g_string_append_printf(bytes, "%s %" PRIu64 "\n",
					       line->stack, line->weight);
		g_free(line->stack);
	}
}

int tmk_export_folded(struct tmk_query *query, enum tmk_profile profile,
		      struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct tmk_tree tree = {};
	int ret = tmk_profile_build(&tree, query, profile, err);

	if (!ret)
		write_folded(&tree, bytes);
	tmk_tree_deinit(&tree);
	return ret ?: tmk_query_put(query, bytes, err);
}
