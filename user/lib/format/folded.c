// SPDX-License-Identifier: GPL-2.0-only
/* One line for each call stack of each thread, as flame graph tools read it. */
#include "analysis/stack.h"
#include "format/output.h"
#include "util/text.h"

/* The first that the capture has is used, as for the percentages of a report. */
enum weight {
	CYCLES,
	INSTRUCTIONS,
	SAMPLES,
	WEIGHTS
};

/* A thread if it has no parent, and otherwise a function. */
struct node {
	const struct node *parent;
	const char *name;
	const char *dso;
	u64 detail; /* a thread's ids, or a function's mode */
	u64 weights[WEIGHTS];
};

#define KEY_SIZE offsetof(struct node, weights)

struct folded {
	struct tmk_output output;
	struct tmk_stacks *stacks;
	struct tmk_set *nodes;
	struct node *thread; /* of the last event */
	u64 totals[WEIGHTS];
};

static struct node *find_thread(struct folded *folded,
				const struct tmk_row *row)
{
	struct node key = {
		.name = tmk_owner_comm(&row->who.owner),
		.detail = (u64)row->who.owner.pid << 32 | row->who.owner.tid,
	};

	if (row->event->has & TMK_IS_UNTRACED)
		key.name = "[untraced]";
	if (!folded->thread || memcmp(folded->thread, &key, KEY_SIZE) != 0)
		folded->thread = tmk_set_get(folded->nodes, &key);
	return folded->thread;
}

static struct node *find_callee(struct folded *folded,
				const struct node *caller,
				struct tmk_location location, u8 mode)
{
	return tmk_set_get(folded->nodes,
			   &(struct node){ .parent = caller,
					   .name = location.symbol,
					   .dso = location.dso,
					   .detail = mode });
}

static struct node *find_leaf(struct folded *folded, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	const struct node *before = folded->thread;
	struct node *node = find_thread(folded, row);
	const struct tmk_stack *stack;
	size_t known;
	bool follows;

	if (!(e->has & TMK_HAS_IP))
		return node;
	if (!tmk_event_is_flow(e))
		return find_callee(folded, node, row->location, e->mode);

	stack = tmk_stacks_step(folded->stacks, row, &follows);
	/* The thread may have another name by now. */
	known = follows && node == before ? stack->frames->len : 0;
	while (known && !tmk_stack_frame(stack, known - 1)->data)
		known--;
	if (known)
		node = tmk_stack_frame(stack, known - 1)->data;
	for (; known < stack->frames->len; known++) {
		struct tmk_frame *frame = tmk_stack_frame(stack, known);

		node = find_callee(folded, node, frame->location, frame->mode);
		frame->data = node;
	}
	return node;
}

static void *folded_create_part(struct tmk_output *output)
{
	((struct folded *)output)->stacks =
		tmk_stacks_create(&output->recording);
	return output;
}

static void folded_add(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	struct folded *folded = part;

	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		const struct tmk_event *e = row->event;

		struct node *node = find_leaf(folded, row);
		u64 weights[WEIGHTS] = {
			[CYCLES] = e->has & TMK_HAS_CYCLES ? e->block.cycles :
							     0,
			[INSTRUCTIONS] = e->has & TMK_HAS_INSTRUCTIONS ?
						 e->block.instructions :
						 0,
			[SAMPLES] = tmk_event_weight(e),
		};

		for (int i = 0; i < WEIGHTS; i++) {
			node->weights[i] += weights[i];
			folded->totals[i] += weights[i];
		}
	}
}

static void folded_gap(void *part)
{
	tmk_stacks_gap(((struct folded *)part)->stacks);
}

static void folded_finish_part(struct tmk_output *output, void *part)
{
	tmk_stacks_destroy(((struct folded *)output)->stacks);
}

static GString *format_thread(const struct node *node)
{
	u32 pid = node->detail >> 32, tid = node->detail;
	GString *text = g_string_new(NULL);
	g_autofree char *name =
		tmk_text_for_terminal(node->name ?: "[unknown]");

	g_string_append(text, name);
	if (tid == TMK_NO_ID)
		return text;
	if (pid == TMK_NO_ID)
		g_string_append_printf(text, "-?/%u", tid);
	else
		g_string_append_printf(text, "-%u/%u", pid, tid);
	return text;
}

static GString *format_function(const struct node *node)
{
	g_autofree char *name = tmk_frame_name((struct tmk_location){
		.dso = node->dso, .symbol = node->name });
	const char *word = strrchr(name, ' ');
	GString *text = g_string_new(name);

	/* A number at the end would be read as a second count. */
	if (word && !word[1 + strspn(word + 1, "0123456789.")])
		g_string_replace(text, " ", "\\x20", 0);
	if (node->detail == TMK_MODE_KERNEL)
		g_string_append(text, "_[k]");
	return text;
}

static char *format_stack(const struct node *node, GHashTable *labels)
{
	GString *line = g_string_new(NULL);

	for (; node; node = node->parent) {
		char *label = g_hash_table_lookup(labels, node);

		if (!label) {
			GString *text = node->parent ? format_function(node) :
						       format_thread(node);

			g_string_replace(text, ";", "\\x3b", 0);
			label = g_string_free(text, FALSE);
			g_hash_table_insert(labels, (void *)node, label);
		}
		g_string_prepend(line, label);
		if (node->parent)
			g_string_prepend_c(line, ';');
	}
	return g_string_free(line, FALSE);
}

struct line {
	char *stack;
	u64 weight;
};

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->stack,
		      ((const struct line *)b)->stack);
}

static GArray *list_lines(const struct folded *folded, enum weight weight)
{
	g_autoptr(GHashTable)
		labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GArray *lines = tmk_array_new(struct line);
	const struct node *node;

	tmk_set_for_each(node, folded->nodes) {
		struct line line = { .weight = node->weights[weight] };

		if (!line.weight)
			continue;
		line.stack = format_stack(node, labels);
		g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_lines);
	return lines;
}

static int folded_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	const struct folded *folded = (struct folded *)output;
	g_autoptr(GArray) lines =
		list_lines(folded, folded->totals[CYCLES]	? CYCLES :
				   folded->totals[INSTRUCTIONS] ? INSTRUCTIONS :
								  SAMPLES);
	struct line *line;

	tmk_array_for_each(line, lines) {
		/* Functions of different files may have one name. */
		if (line != tmk_array_last(lines, struct line) &&
		    !compare_lines(line, line + 1))
			line[1].weight += line->weight;
		else
			g_string_append_printf(bytes, "%s %" PRIu64 "\n",
					       line->stack, line->weight);
		g_free(line->stack);
	}
	return 0;
}

static void folded_deinit(struct tmk_output *output)
{
	tmk_set_destroy(((struct folded *)output)->nodes);
}

static const struct tmk_output_ops folded_ops = {
	.create_part = folded_create_part,
	.add = folded_add,
	.gap = folded_gap,
	.finish_part = folded_finish_part,
	.end = folded_end,
	.deinit = folded_deinit,
};

struct tmk_output *tmk_folded_create(void)
{
	struct folded *folded = g_new0(struct folded, 1);

	folded->output = (struct tmk_output){
		.ops = &folded_ops,
		.takes_one_event = true,
		.wants = TMK_WANTS_ORDER | TMK_WANTS_LOCATIONS |
			 TMK_WANTS_BLOCKS,
	};
	folded->nodes = tmk_set_new(struct node, weights);
	return &folded->output;
}
