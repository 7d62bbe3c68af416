// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/tree.h"

#include "analysis/inlined.h"
#include "util/set.h"

struct part {
	struct tmk_set *nodes;
	struct tmk_namer *namer;
	const struct tmk_tree *tree;
	struct tmk_stacks *stacks; /* made at the first block of a stream */
	struct tmk_inlined *inlined;
	GArray *callers;
	struct tmk_node *thread; /* of the last row */
};

void tmk_tree_init(struct tmk_tree *tree)
{
	tree->nodes = tmk_set_new(struct tmk_node, weights);
}

void tmk_tree_deinit(struct tmk_tree *tree)
{
	g_clear_pointer(&tree->nodes, tmk_set_destroy);
	g_clear_pointer(&tree->visits, g_hash_table_unref);
}

static struct tmk_node *get_thread(struct tmk_set *nodes, struct tmk_ids ids,
				   const char *comm, const char *cgroup)
{
	struct tmk_node key;

	memset(&key, 0, sizeof(key));
	key.ids = ids;
	key.comm = comm;
	key.cgroup = cgroup;
	return tmk_set_get(nodes, &key);
}

struct tmk_node *tmk_tree_thread(struct tmk_tree *tree, struct tmk_owner owner)
{
	return get_thread(tree->nodes, (struct tmk_ids){ owner.pid, owner.tid },
			  owner.identity->comm, owner.identity->cgroup);
}

static struct tmk_node *find_thread(struct part *part,
				    const struct tmk_row *row)
{
	struct tmk_ids ids = { row->who.owner.pid, row->who.owner.tid };
	const char *comm = row->event->has & TMK_IS_UNTRACED ?
				   "[untraced]" :
				   tmk_owner_comm(&row->who.owner);
	const char *cgroup = tmk_row_cgroup(row);
	struct tmk_node *last = part->thread;

	if (last && last->ids.tid == ids.tid && last->ids.pid == ids.pid &&
	    last->comm == comm && last->cgroup == cgroup)
		return last;
	part->thread = get_thread(part->nodes, ids, comm, cgroup);
	return part->thread;
}

static struct tmk_node *find_callee(struct tmk_set *nodes,
				    struct tmk_node *caller,
				    struct tmk_caller frame)
{
	if (!caller->link ||
	    memcmp(&caller->link->frame, &frame, sizeof(frame)) != 0)
		caller->link = tmk_set_get(
			nodes,
			&(struct tmk_node){ .parent = caller, .frame = frame });
	return caller->link;
}

struct tmk_node *tmk_tree_callee(struct tmk_tree *tree, struct tmk_node *caller,
				 struct tmk_caller frame)
{
	struct tmk_node *node;

	if (!tree->by_address)
		tmk_keep_address_if_inlined(&frame.place);
	node = find_callee(tree->nodes, caller, frame);
	node->depth = caller->depth + 1;
	return node;
}

static struct tmk_node *find_sample(struct part *part,
				    const struct tmk_row *row)
{
	struct tmk_node *node = find_thread(part, row);

	tmk_list_callers(part->namer, row, part->callers);
	for (size_t i = part->callers->len; i--;) {
		struct tmk_caller frame =
			g_array_index(part->callers, struct tmk_caller, i);

		if (!part->tree->by_address)
			tmk_keep_address_if_inlined(&frame.place);
		node = find_callee(part->nodes, node, frame);
	}
	return node;
}

/* The node that called the function of @row. Each frame keeps that of its caller. */
static struct tmk_node *find_caller(struct part *part,
				    const struct tmk_row *row)
{
	const struct tmk_node *before = part->thread;
	struct tmk_node *thread = find_thread(part, row);
	const struct tmk_stack *stack;
	struct tmk_frame *frames;
	size_t known;
	bool follows;

	part->stacks = part->stacks ?: tmk_stacks_create(part->tree->visits);
	stack = tmk_stacks_step(part->stacks, row, &follows);
	frames = tmk_stack_frame(stack, 0);
	/* The thread may have another name by now. */
	known = follows && thread == before ? stack->frames->len - 1 : 0;
	while (known && !frames[known].data)
		known--;
	frames[0].data = thread;
	for (; known + 1 < stack->frames->len; known++)
		frames[known + 1].data = find_callee(
			part->nodes, frames[known].data,
			tmk_frame_at(part->namer, row, &frames[known],
				     frames[known].last_ip));
	return frames[known].data;
}

/* As in a report by line, the instructions of a block share its cycles evenly. */
static void add_block(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	u64 cycles = e->has & TMK_HAS_CYCLES ? e->flow.cycles : 0;
	u64 left = e->flow.instructions;
	struct tmk_node *caller = find_caller(part, row);
	size_t count;
	const struct tmk_portion *portion =
		tmk_inlined_divide(part->inlined, row, &count);

	for (size_t i = 0; i < count; i++, portion++) {
		u64 *weights = find_callee(part->nodes, caller, portion->frame)
				       ->weights;
		u64 share = i + 1 < count ?
				    cycles * portion->instructions / left :
				    cycles;

		weights[TMK_CYCLES] += share;
		weights[TMK_INSTRUCTIONS] += portion->instructions;
		weights[TMK_ROWS] += !i;
		cycles -= share;
		left -= portion->instructions;
	}
}

static void *start(void *tree, struct tmk_namer *namer)
{
	struct part *part = g_new(struct part, 1);

	*part = (struct part){
		.nodes = tmk_set_new(struct tmk_node, weights),
		.namer = namer,
		.tree = tree,
		.inlined = tmk_inlined_create(namer),
		.callers = tmk_array_new(struct tmk_caller),
	};
	return part;
}

static void add(void *data, const struct tmk_rows *rows)
{
	struct part *part = data;

	tmk_stacks_follow(&part->stacks, rows);
	tmk_for_each_row(row, rows) {
		const struct tmk_event *e = row->event;
		bool is_flow = tmk_event_is_flow(e);
		u64 *weights;

		if (is_flow && e->has & TMK_HAS_IP) {
			add_block(part, row);
			continue;
		}
		weights = (is_flow ? find_thread(part, row) :
				     find_sample(part, row))
				  ->weights;
		weights[TMK_CYCLES] +=
			e->has & TMK_HAS_CYCLES ? e->flow.cycles : 0;
		weights[TMK_INSTRUCTIONS] += e->has & TMK_HAS_INSTRUCTIONS ?
						     e->flow.instructions :
						     0;
		weights[TMK_PERIODS] += e->source == TMK_SOURCE_SAMPLE ||
							e->has &
								TMK_HAS_PERIOD ?
						tmk_event_weight(e) :
						0;
		weights[TMK_ROWS] += !(e->has & TMK_IS_ONLY_CYCLES);
	}
}

/* A set lists each parent before its children. */
static void finish(void *whole, void *data)
{
	struct tmk_tree *tree = whole;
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
	tmk_inlined_destroy(part->inlined);
	g_array_unref(part->callers);
	g_free(part);
}

int tmk_tree_build(struct tmk_tree *tree, struct tmk_query *query,
		   struct tmk_error *err)
{
	struct tmk_pass pass = { .needs = TMK_NEEDS_STACKS,
				 .data = tree,
				 .start = start,
				 .add = add,
				 .finish = finish };

	pass.needs.grain = TMK_GRAIN_INLINED;
	tmk_tree_init(tree);
	tree->visits = tmk_visits_create(query);
	tmk_query_take_one_event(query, false);
	return tmk_decode(query, &pass, err);
}

enum tmk_weight tmk_tree_weight(const struct tmk_tree *tree)
{
	enum tmk_weight weight = 0;

	if (tree->time_name)
		return TMK_NANOSECONDS;
	while (weight < TMK_ROWS && !tree->totals[weight])
		weight++;
	return weight;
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

static bool has_weight(const struct tmk_tree *tree, const struct tmk_node *node)
{
	if (tree->time_name)
		return node->weights[TMK_NANOSECONDS];
	for (int i = 0; i < TMK_WEIGHTS; i++)
		if (node->weights[i])
			return true;
	return false;
}

GPtrArray *tmk_tree_list(const struct tmk_tree *tree)
{
	GPtrArray *list = g_ptr_array_new();
	struct tmk_node *node;

	tmk_set_for_each(node, tree->nodes)
		if (has_weight(tree, node))
			g_ptr_array_add(list, node);
	g_ptr_array_sort(list, compare_nodes);
	return list;
}
