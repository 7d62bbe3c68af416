// SPDX-License-Identifier: GPL-2.0-only
/* Inclusive sums: a row counts once for each group among the frames of its stack. */
#include "analysis/chain.h"
#include "analysis/stack.h"
#include "tables/report.h"

struct tmk_children {
	struct tmk_report *report;
	struct tmk_namer *namer;
	struct tmk_group_adder *adder;
	struct tmk_stacks *stacks; /* made at the first block of a stream */
	GArray *callers;
	GHashTable *inlined; /* the name of its group, by that of the function */
	struct tmk_set
		*counted; /* a key, then the last row that counted for it */
	bool has_stacks;

	/* The row at hand. */
	const struct tmk_row *row;
	u64 number;
	struct tmk_group_key key;
};

struct tmk_children *tmk_children_create(struct tmk_report *report,
					 struct tmk_namer *namer)
{
	struct tmk_children *children = g_new(struct tmk_children, 1);
	size_t key_size = offsetof(struct tmk_group_key, values) +
			  report->key_count * sizeof(u64);

	*children = (struct tmk_children){
		.report = report,
		.namer = namer,
		.adder = tmk_group_adder_create(report->inclusive),
		.callers = tmk_array_new(struct tmk_caller),
		.inlined = g_hash_table_new(NULL, NULL),
		.counted = tmk_set_create(key_size, key_size + sizeof(u64)),
	};
	return children;
}

static void count_once(struct tmk_children *children)
{
	char *entry = tmk_set_get(children->counted, &children->key);
	u64 *last = (u64 *)(entry + children->counted->key_size);

	if (*last != children->number)
		tmk_group_add(children->adder, &children->key, children->row,
			      1);
	*last = children->number;
}

/* A frame has the keys that its row would have had, if it had run there. */
static void add_frame(struct tmk_children *children,
		      struct tmk_location location, enum tmk_mode mode)
{
	const struct tmk_report *report = children->report;
	struct tmk_kept_row frame;

	tmk_keep_row(&frame, children->row);
	frame.row.location = location;
	frame.event.mode = mode;
	for (size_t i = 0; i < report->key_count; i++)
		children->key.values[i] =
			tmk_pack_key(report->keys[i], &frame.row);
	count_once(children);
}

static const char *name_inlined(struct tmk_children *children,
				const char *function)
{
	const char *name = g_hash_table_lookup(children->inlined, function);
	g_autofree char *text = NULL;

	if (name || !function)
		return name;
	text = g_strconcat(function, " (inlined)", NULL);
	name = tmk_names_intern(children->report->query->sideband->names, text);
	g_hash_table_insert(children->inlined, (char *)function, (char *)name);
	return name;
}

static void add_inlined(struct tmk_children *children,
			const struct tmk_place *place, enum tmk_mode mode)
{
	struct tmk_location location = place->location;

	for (u32 i = 0; place->source && i + 1 < place->source->count; i++) {
		location.symbol = name_inlined(
			children, place->source->frames[i].function);
		add_frame(children, location, mode);
	}
}

static void add_sample(struct tmk_children *children)
{
	const struct tmk_caller *caller;

	tmk_list_callers(children->namer, children->row, children->callers);
	children->has_stacks |= children->callers->len > 1;
	tmk_array_for_each(caller, children->callers) {
		add_frame(children, caller->place.location, caller->mode);
		add_inlined(children, &caller->place, caller->mode);
	}
}

static void add_block(struct tmk_children *children)
{
	const struct tmk_stack *stack;
	const struct tmk_frame *frame;
	bool follows;

	if (!children->stacks)
		children->stacks = tmk_stacks_create(children->report->visits);
	stack = tmk_stacks_step(children->stacks, children->row, &follows);
	children->has_stacks = true;
	tmk_array_for_each(frame, stack->frames)
		add_frame(children, frame->location, frame->mode);
}

void tmk_children_add(struct tmk_children *children,
		      const struct tmk_group_key *key,
		      const struct tmk_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		children->row = &rows[i];
		children->number++;
		children->key = *key;
		count_once(children);
		if (!tmk_event_is_flow(rows[i].event))
			add_sample(children);
		else if (rows[i].event->has & TMK_HAS_IP)
			add_block(children);
	}
}

void tmk_children_begin(struct tmk_children *children,
			const struct tmk_rows *rows)
{
	tmk_stacks_follow(&children->stacks, rows);
}

void tmk_children_finish(struct tmk_children *children)
{
	children->report->has_stacks |= children->has_stacks;
	g_clear_pointer(&children->stacks, tmk_stacks_destroy);
	tmk_group_adder_finish(children->adder);
	g_array_unref(children->callers);
	g_hash_table_unref(children->inlined);
	tmk_set_destroy(children->counted);
	g_free(children);
}

GHashTable *tmk_children_join(const struct tmk_report *report)
{
	g_autoptr(GPtrArray) keys = tmk_group_table_list(report->inclusive);
	GHashTable *inclusive = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < keys->len; i++)
		g_hash_table_insert(inclusive,
				    (void *)tmk_group_table_intern(
					    report->groups, keys->pdata[i]),
				    keys->pdata[i]);
	return inclusive;
}
