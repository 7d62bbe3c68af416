// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "analysis/edges.h"
#include "analysis/stack.h"

#define MAX_INSTRUCTION_SIZE 15

/* The third word of struct perf_branch_entry. */
#define BRANCH_MISPREDICTED BIT(0)
#define BRANCH_ABORTED BIT(3)
#define BRANCH_TYPE(flags) ((flags) >> 20 & 15)
#define BRANCH_IS_WRONG_PATH(flags) (((flags) >> 24 & 3) == 1)
/* PERF_BR_SYSCALL, SYSRET, ERET, IRQ and SERROR. Older headers lack some. */
#define EXCEPTION_TYPES (BIT(7) | BIT(8) | BIT(11) | BIT(12) | BIT(13))
/* The bits from PERF_SAMPLE_BRANCH_ANY_CALL to _CALL each choose a kind of branch. */
#define BRANCH_FILTERS \
	(2 * PERF_SAMPLE_BRANCH_CALL - PERF_SAMPLE_BRANCH_ANY_CALL)

struct stacked_branch {
	u64 from;
	u64 to;
	u64 flags;
};

/* Code that has run since the last taken branch. */
struct range {
	const struct tmk_program *program; /* may be NULL */
	u64 first;
	u64 last;
	u8 branch; /* that the instruction at @last took */
	bool is_open;
};

struct part {
	struct tmk_set *edges;
	struct tmk_namer *namer;
	/* The names of the events whose stacks have every branch. */
	GHashTable *unfiltered;
	struct tmk_kept_row last;
	/* A user's range goes on after an interrupt. */
	struct range user;
	struct range kernel;
};

static struct tmk_set *create_edges(void)
{
	return tmk_set_new(struct tmk_edge, count);
}

static void add_edge(struct tmk_set *edges, struct tmk_edge more)
{
	struct tmk_edge *edge;

	if (!more.program)
		return;
	edge = tmk_set_get(edges, &more);
	edge->count += more.count;
	edge->mispredicted += more.mispredicted;
}

static void end_range(struct part *part, struct range *range)
{
	if (range->is_open)
		add_edge(part->edges,
			 (struct tmk_edge){ range->program, TMK_EDGE_RANGE,
					    range->first, range->last, 1, 0 });
	range->is_open = false;
}

static void add_branch(struct part *part, struct tmk_place from,
		       struct tmk_place to, bool mispredicted)
{
	bool stays = from.program == to.program;

	add_edge(part->edges,
		 (struct tmk_edge){ from.program, TMK_EDGE_BRANCH, from.address,
				    stays ? to.address : TMK_OUTSIDE, 1,
				    mispredicted });
	if (!stays)
		add_edge(part->edges,
			 (struct tmk_edge){ to.program, TMK_EDGE_BRANCH,
					    TMK_OUTSIDE, to.address, 1,
					    mispredicted });
}

static void end_ranges(struct part *part)
{
	end_range(part, &part->user);
	end_range(part, &part->kernel);
}

static bool goes_on(const struct part *part, const struct tmk_row *row)
{
	const struct tmk_row *last = &part->last.row;

	return last->event && (tmk_block_follows(last, row) ||
			       (row->event->flow.skips_kernel &&
				last->event->cpu == row->event->cpu &&
				last->who.owner.tid == row->who.owner.tid));
}

/* The kernel may also go back to a signal handler, or out of one. */
static bool is_target(const struct range *range, const struct tmk_event *e,
		      bool was_away)
{
	if (range->branch == TMK_BRANCH_NONE ||
	    range->branch >= TMK_BRANCH_SYSCALL || e->flow.is_handler)
		return false;
	return !was_away ||
	       e->flow.is_entry == (range->branch == TMK_BRANCH_CALL);
}

static void add_block(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	struct range *range = e->mode == TMK_MODE_KERNEL ? &part->kernel :
							   &part->user;
	struct tmk_place place =
		tmk_namer_place(part->namer, row, e->ip, e->mode, false);
	u64 last = place.address + e->flow.last_ip - e->ip;

	if (!goes_on(part, row))
		end_ranges(part);
	if (range->is_open &&
	    is_target(range, e,
		      e->flow.skips_kernel || part->last.event.mode != e->mode))
		add_branch(part,
			   (struct tmk_place){ .program = range->program,
					       .address = range->last },
			   place, false);
	if ((range->branch != TMK_BRANCH_NONE &&
	     range->branch != TMK_BRANCH_SYSCALL) ||
	    range->program != place.program ||
	    place.address - range->last - 1 >= MAX_INSTRUCTION_SIZE)
		end_range(part, range);

	*range = (struct range){ place.program,
				 range->is_open ? range->first : place.address,
				 last, e->flow.branch, true };
	tmk_keep_row(&part->last, row);
	if (e->has & TMK_HAS_INSTRUCTIONS)
		add_edge(part->edges,
			 (struct tmk_edge){ place.program, TMK_EDGE_BLOCK,
					    place.address, last, 1, 0 });
	else
		range->is_open = false;
}

/* SPE picks every operation alike, so each sample stands for one instruction. */
static void add_sample(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	struct tmk_namer *namer = part->namer;
	struct tmk_place place =
		tmk_namer_place(namer, row, e->ip, e->mode, false);
	u64 target = e->op.address[TMK_ADDRESS_TARGET];

	if (e->has & TMK_IS_SPECULATIVE)
		return;
	add_edge(part->edges,
		 (struct tmk_edge){ place.program, TMK_EDGE_BLOCK,
				    place.address, place.address, 1, 0 });
	if (tmk_event_is_taken_branch(e) && !((target ^ e->ip) >> 63))
		add_branch(part, place,
			   tmk_namer_place(namer, row, target, e->mode, false),
			   e->op.events & TMK_EVENT_MISPREDICTED);
}

static struct stacked_branch take_branch(struct tmk_cursor *stack)
{
	struct stacked_branch branch;

	branch.from = tmk_take_u64(stack);
	branch.to = tmk_take_u64(stack);
	branch.flags = tmk_take_u64(stack);
	return branch;
}

static struct tmk_place place_of(struct part *part, const struct tmk_row *row,
				 u64 ip)
{
	return tmk_namer_place(part->namer, row, ip,
			       ip >> 63 ? TMK_MODE_KERNEL : TMK_MODE_USER,
			       false);
}

/* The kernel writes 0 for an address of its own that the user may not see. */
static bool is_ordinary(struct stacked_branch branch)
{
	return branch.from && branch.to && !((branch.from ^ branch.to) >> 63) &&
	       !(branch.flags & BRANCH_ABORTED) &&
	       !(BIT(BRANCH_TYPE(branch.flags)) & EXCEPTION_TYPES);
}

static void add_stacked_range(struct part *part, struct tmk_place first,
			      struct tmk_place last)
{
	struct tmk_edge edge = { .program = first.program,
				 .kind = TMK_EDGE_RANGE,
				 .from = first.address,
				 .to = last.address,
				 .count = 1 };

	if (first.program != last.program || first.address > last.address)
		return;
	add_edge(part->edges, edge);
	edge.kind = TMK_EDGE_BLOCK;
	add_edge(part->edges, edge);
}

/* The code from the target of one branch to the next branch ran, if none was left out. */
static void add_stack(struct part *part, const struct tmk_row *row)
{
	const struct tmk_sample *sample = &row->event->sample;
	bool has_ranges = g_hash_table_contains(part->unfiltered, sample->name);
	struct tmk_cursor stack = sample->chain->branches;
	struct tmk_place next = {}, to;

	while (stack.left) {
		struct stacked_branch branch = take_branch(&stack);

		if (BRANCH_IS_WRONG_PATH(branch.flags))
			continue;
		to = place_of(part, row, branch.to);
		if (has_ranges)
			add_stacked_range(part, to, next);
		next = place_of(part, row, branch.from);
		if (is_ordinary(branch))
			add_branch(part, next, to,
				   branch.flags & BRANCH_MISPREDICTED);
	}
}

/* With --call-graph lbr, the stack has the callers, and says nothing of how often they call. */
static bool has_stack(const struct tmk_event *e)
{
	return e->has & TMK_HAS_CHAIN && !e->sample.chain->branches_are_calls &&
	       (e->mode == TMK_MODE_USER || e->mode == TMK_MODE_KERNEL);
}

/* perf inject names no kind at all for the stacks that it makes of a trace. */
static bool is_unfiltered(const struct tmk_original_event *event)
{
	struct tmk_cursor attr = tmk_cursor(g_bytes_get_data(event->attr, NULL),
					    g_bytes_get_size(event->attr));
	u64 kinds;

	tmk_take(&attr, offsetof(struct perf_event_attr, branch_sample_type));
	kinds = tmk_take_u64(&attr);
	return kinds & PERF_SAMPLE_BRANCH_ANY || !(kinds & BRANCH_FILTERS);
}

static GHashTable *list_unfiltered(const struct tmk_perf_file *original)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned int i = 0; original && i < original->events->len; i++) {
		const struct tmk_original_event *event =
			original->events->pdata[i];

		if (is_unfiltered(event))
			g_hash_table_add(names, (void *)event->name);
	}
	return names;
}

struct whole {
	struct tmk_set *edges;
	const struct tmk_perf_file *perf; /* may be NULL */
};

static void *start(void *data, struct tmk_namer *namer)
{
	const struct whole *whole = data;
	struct part *part = g_new0(struct part, 1);

	part->edges = create_edges();
	part->namer = namer;
	part->unfiltered = list_unfiltered(whole->perf);
	return part;
}

static void add(void *part, const struct tmk_rows *rows)
{
	if (rows->after_gap)
		end_ranges(part);
	tmk_for_each_row(row, rows) {
		if (!(row->event->has & TMK_HAS_IP))
			continue;
		if (tmk_event_is_flow(row->event))
			add_block(part, row);
		else if (row->event->source == TMK_SOURCE_SPE)
			add_sample(part, row);
		else if (has_stack(row->event))
			add_stack(part, row);
	}
}

static void finish(void *whole, void *data)
{
	struct part *part = data;
	const struct tmk_edge *edge;

	end_ranges(part);
	tmk_set_for_each(edge, part->edges)
		add_edge(((struct whole *)whole)->edges, *edge);
	tmk_set_destroy(part->edges);
	g_hash_table_unref(part->unfiltered);
	g_free(part);
}

int tmk_edges_count(struct tmk_query *query, struct tmk_set **edges,
		    struct tmk_error *err)
{
	struct whole whole = { create_edges(), query->capture->perf };
	struct tmk_pass pass = {
		.needs = { .grain = TMK_GRAIN_BLOCK,
			   .order = TMK_ORDER_BY_CPU,
			   .joins_members = true,
			   .maps = true },
		.data = &whole,
		.start = start,
		.add = add,
		.finish = finish,
	};

	/* Beside a trace, branch stacks would count the same branches again. */
	if (!query->capture->streams->len || query->filter.events)
		pass.needs.parts |= TMK_ROW_CHAIN;
	*edges = whole.edges;
	return tmk_decode(query, &pass, err);
}
