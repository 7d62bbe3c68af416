// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/tree.h"
#include "util/set.h"

struct part {
	struct tmk_set *nodes;
	struct tmk_namer *namer;
	const struct tmk_tree *tree;
	struct tmk_stacks *stacks; /* made at the first block of a stream */
	GArray *callers;
	struct tmk_node *thread; /* of the last row */
};

void tmk_tree_init(struct tmk_tree *tree, const struct tmk_recording *recording)
{
	tree->nodes = tmk_set_new(struct tmk_node, weights);
	tree->visits = tmk_visits_create(recording);
}

void tmk_tree_deinit(struct tmk_tree *tree)
{
	g_clear_pointer(&tree->nodes, tmk_set_destroy);
	g_clear_pointer(&tree->visits, g_hash_table_unref);
}

static struct tmk_node *find_thread(struct part *part,
				    const struct tmk_row *row)
{
	struct tmk_ids ids = { row->who.owner.pid, row->who.owner.tid };
	const char *comm = row->event->has & TMK_IS_UNTRACED ?
				   "[untraced]" :
				   tmk_owner_comm(&row->who.owner);
	const char *cgroup = tmk_row_cgroup(row);
	struct tmk_node *last = part->thread, key;

	if (last && last->ids.tid == ids.tid && last->ids.pid == ids.pid &&
	    last->comm == comm && last->cgroup == cgroup)
		return last;
	memset(&key, 0, sizeof(key));
	key.ids = ids;
	key.comm = comm;
	key.cgroup = cgroup;
	part->thread = tmk_set_get(part->nodes, &key);
	return part->thread;
}

static struct tmk_node *find_callee(struct part *part, struct tmk_node *caller,
				    struct tmk_caller frame)
{
	if (!caller->link ||
	    memcmp(&caller->link->frame, &frame, sizeof(frame)) != 0)
		caller->link = tmk_set_get(
			part->nodes,
			&(struct tmk_node){ .parent = caller, .frame = frame });
	return caller->link;
}

static struct tmk_node *find_sample(struct part *part,
				    const struct tmk_row *row)
{
	struct tmk_node *node = find_thread(part, row);

	tmk_list_callers(part->namer, row, part->callers);
	for (size_t i = part->callers->len; i--;) {
		struct tmk_caller frame =
			g_array_index(part->callers, struct tmk_caller, i);

		if (!part->tree->by_address &&
		    !(frame.place.source && frame.place.source->count > 1))
			frame.place = (struct tmk_place){
				.location = frame.place.location
			};
		node = find_callee(part, node, frame);
	}
	return node;
}

static struct tmk_node *find_block(struct part *part, const struct tmk_row *row)
{
	const struct tmk_node *before = part->thread;
	struct tmk_node *node = find_thread(part, row);
	const struct tmk_stack *stack;
	size_t known;
	bool follows;

	if (!(row->event->has & TMK_HAS_IP))
		return node;
	part->stacks = part->stacks ?: tmk_stacks_create(part->tree->visits);
	stack = tmk_stacks_step(part->stacks, row, &follows);
	/* The thread may have another name by now. */
	known = follows && before && node == before ? stack->frames->len : 0;
	while (known && !tmk_stack_frame(stack, known - 1)->data)
		known--;
	if (known)
		node = tmk_stack_frame(stack, known - 1)->data;
	for (; known < stack->frames->len; known++) {
		struct tmk_frame *frame = tmk_stack_frame(stack, known);

		node = find_callee(
			part, node,
			(struct tmk_caller){ { .location = frame->location },
					     frame->mode });
		frame->data = node;
	}
	return node;
}

void *tmk_tree_part_create(struct tmk_tree *tree, struct tmk_namer *namer)
{
	struct part *part = g_new(struct part, 1);

	*part = (struct part){
		.nodes = tmk_set_new(struct tmk_node, weights),
		.namer = namer,
		.tree = tree,
		.callers = tmk_array_new(struct tmk_caller),
	};
	return part;
}

void tmk_tree_part_add(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		const struct tmk_event *e = row->event;
		u64 *weights = (tmk_event_is_flow(e) ? find_block(part, row) :
						       find_sample(part, row))
				       ->weights;

		weights[TMK_CYCLES] +=
			e->has & TMK_HAS_CYCLES ? e->block.cycles : 0;
		weights[TMK_INSTRUCTIONS] += e->has & TMK_HAS_INSTRUCTIONS ?
						     e->block.instructions :
						     0;
		weights[TMK_PERIODS] += e->source == TMK_SOURCE_SAMPLE ||
							e->has &
								TMK_HAS_PERIOD ?
						tmk_event_weight(e) :
						0;
		weights[TMK_ROWS] += !(e->has & TMK_IS_ONLY_CYCLES);
	}
}

void tmk_tree_part_gap(void *part)
{
	struct tmk_stacks *stacks = ((struct part *)part)->stacks;

	if (stacks)
		tmk_stacks_gap(stacks);
}

void tmk_tree_part_end_stream(void *part, GString *bytes)
{
	g_clear_pointer(&((struct part *)part)->stacks, tmk_stacks_destroy);
}

/* A set lists each parent before its children. */
void tmk_tree_part_finish(struct tmk_tree *tree, void *data)
{
	struct part *part = data;
	struct tmk_node *node;

	tmk_set_for_each(node, part->nodes) {
		node->parent = node->parent ? node->parent->link : NULL;
		node->link = tmk_set_get(tree->nodes, node);
		node->link->depth = node->parent ? node->parent->depth + 1 : 0;
		for (int i = 0; i < TMK_WEIGHTS; i++) {
			node->link->weights[i] += node->weights[i];
			tree->totals[i] += node->weights[i];
		}
	}
	tmk_set_destroy(part->nodes);
	g_array_unref(part->callers);
	g_free(part);
}

static int compare_places(const struct tmk_place *a, const struct tmk_place *b)
{
	return g_strcmp0(a->location.symbol, b->location.symbol)   ?:
		       g_strcmp0(a->location.dso, b->location.dso) ?:
		       tmk_compare(a->address, b->address)	   ?:
		       g_strcmp0(a->program ? a->program->build_id : NULL,
				 b->program ? b->program->build_id : NULL) ?:
		       tmk_compare(a->location.symbol, b->location.symbol);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct tmk_node *a = *(void *const *)left,
			      *b = *(void *const *)right;

	if (a->depth != b->depth)
		return tmk_compare(a->depth, b->depth);
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	if (a->parent)
		return compare_places(&a->frame.place, &b->frame.place) ?:
			       tmk_compare(a->frame.mode, b->frame.mode);
	return memcmp(&a->ids, &b->ids, sizeof(a->ids)) ?:
		       g_strcmp0(a->comm, b->comm)	?:
		       g_strcmp0(a->cgroup, b->cgroup);
}

GPtrArray *tmk_tree_list(const struct tmk_tree *tree)
{
	GPtrArray *list = g_ptr_array_new();
	struct tmk_node *node;

	tmk_set_for_each(node, tree->nodes)
		if (node->weights[TMK_ROWS] || node->weights[TMK_CYCLES])
			g_ptr_array_add(list, node);
	g_ptr_array_sort(list, compare_nodes);
	return list;
}
