// SPDX-License-Identifier: GPL-2.0-only
/*
 * The trace comes CPU by CPU, so a thread has a stack on each. That stack is
 * out of date, and is dropped, once the thread has run on another.
 */
#include "analysis/stack.h"

#include "analysis/unwind.h"
#include "model/trace.h"
#include "util/text.h"

struct visit {
	u64 time;
	int cpu;
};

struct tmk_stacks {
	struct tmk_set *by_thread;
	GHashTable *visits;
	struct tmk_stack *current; /* NULL after a gap */
	struct tmk_kept_row last;
	struct tmk_unwinder unwinder;
};

char *tmk_frame_name(struct tmk_location location)
{
	g_autofree char *file = NULL, *name = NULL;

	if (location.symbol)
		return tmk_text_for_terminal(location.symbol);
	file = g_path_get_basename(location.dso ?: "unknown");
	name = g_strdup_printf(*file == '[' ? "%s" : "[%s]", file);
	return tmk_text_for_terminal(name);
}

static void add_visit(void *table, const struct tmk_run *run)
{
	struct visit visit = { run->begin, run->cpu };
	GArray *visits;
	u32 tid;

	if (!run->task)
		return;
	tid = run->task->ids.tid;
	visits = g_hash_table_lookup(table, GUINT_TO_POINTER(tid));

	if (!visits) {
		visits = tmk_array_new(struct visit);
		g_hash_table_insert(table, GUINT_TO_POINTER(tid), visits);
	}

	g_array_append_val(visits, visit);
}

static void keep_arrivals(void *tid, void *value, void *unused)
{
	GArray *visits = value;
	struct visit *all = (void *)visits->data;
	size_t kept = 1;

	g_array_sort(visits, tmk_compare_u64);
	for (size_t i = 1; i < visits->len; i++)
		if (all[i].cpu != all[kept - 1].cpu)
			all[kept++] = all[i];
	g_array_set_size(visits, kept);
}

GHashTable *tmk_visits_create(const struct tmk_query *query)
{
	GHashTable *visits = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

	if (!tmk_streams_have_flow(query->capture->streams))
		return visits;
	for (int cpu = 0; cpu < TMK_MAX_CPUS; cpu++)
		tmk_query_runs(query, cpu, add_visit, visits);
	g_hash_table_foreach(visits, keep_arrivals, NULL);
	return visits;
}

struct tmk_stacks *tmk_stacks_create(GHashTable *visits)
{
	struct tmk_stacks *stacks = g_new0(struct tmk_stacks, 1);

	stacks->by_thread = tmk_set_new(struct tmk_stack, frames);
	stacks->visits = g_hash_table_ref(visits);
	return stacks;
}

void tmk_stacks_destroy(struct tmk_stacks *stacks)
{
	struct tmk_stack *stack;

	tmk_set_for_each(stack, stacks->by_thread) {
		g_array_unref(stack->frames);
		g_ptr_array_unref(stack->parked);
	}
	tmk_set_destroy(stacks->by_thread);
	g_hash_table_unref(stacks->visits);
	g_free(stacks);
}

void tmk_stacks_gap(struct tmk_stacks *stacks)
{
	stacks->current = NULL;
}

static bool stayed_on_cpu(const struct tmk_stacks *stacks, u64 since,
			  const struct tmk_row *block)
{
	const GArray *visits = g_hash_table_lookup(
		stacks->visits, GUINT_TO_POINTER(block->who.owner.tid));

	/* Each CPU has an idle task of its own. */
	if (!block->who.owner.tid)
		return true;
	if (!visits)
		return false;
	for (size_t i = tmk_array_count_upto(visits, struct visit, time, since);
	     i < visits->len; i++) {
		const struct visit *visit =
			&g_array_index(visits, struct visit, i);

		if (visit->cpu != block->event->cpu)
			return visit->time > block->event->time;
	}
	return true;
}

static struct tmk_stack *find_stack(struct tmk_stacks *stacks,
				    const struct tmk_row *block)
{
	u64 key = (u64)block->event->cpu << 32 | block->who.owner.tid;
	struct tmk_stack *stack = tmk_set_get(stacks->by_thread, &key);

	if (!stack->frames) {
		stack->frames = tmk_array_new(struct tmk_frame);
		stack->parked = tmk_ptr_array_new(g_array_unref);
	}
	if (stack->lifetime != tmk_owner_lifetime(&block->who.owner) ||
	    !stayed_on_cpu(stacks, stack->time, block)) {
		stack->frames->len = 0;
		stack->hidden = 0;
		g_ptr_array_set_size(stack->parked, 0);
	}
	stack->lifetime = tmk_owner_lifetime(&block->who.owner);
	return stack;
}

struct tmk_stack *tmk_stacks_step(struct tmk_stacks *stacks,
				  const struct tmk_row *block, bool *follows)
{
	struct tmk_stack *stack = stacks->current;
	struct tmk_frame *top;

	*follows = stack && tmk_block_follows(&stacks->last.row, block);
	if (!*follows)
		stack = find_stack(stacks, block);
	if (*follows && stacks->last.event.has & TMK_HAS_INSTRUCTIONS)
		tmk_unwind_follow(&stacks->unwinder, stack, block);
	else
		tmk_unwind_pick_up(&stacks->unwinder, stack, block);
	top = tmk_stack_frame(stack, stack->frames->len - 1);
	top->last_ip = block->event->flow.last_ip;
	top->branch = block->event->flow.branch;
	stack->time = block->event->time;
	stacks->current = stack;
	tmk_keep_row(&stacks->last, block);
	return stack;
}
