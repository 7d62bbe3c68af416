// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/edges.h"
#include "analysis/stack.h"

#define MAX_INSTRUCTION_SIZE 15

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
	struct tmk_kept_row last;
	/* A user's range goes on after an interrupt. */
	struct range user;
	struct range kernel;
};

struct tmk_set *tmk_edges_create(void)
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

void tmk_edges_part_gap(void *data)
{
	struct part *part = data;

	end_range(part, &part->user);
	end_range(part, &part->kernel);
}

static bool goes_on(const struct part *part, const struct tmk_row *row)
{
	const struct tmk_row *last = &part->last.row;

	return last->event && (tmk_block_follows(last, row) ||
			       (row->event->block.skips_kernel &&
				last->event->cpu == row->event->cpu &&
				last->who.owner.tid == row->who.owner.tid));
}

/* The kernel may also go back to a signal handler, or out of one. */
static bool is_target(const struct range *range, const struct tmk_event *e,
		      bool was_away)
{
	if (range->branch == TMK_BRANCH_NONE ||
	    range->branch >= TMK_BRANCH_SYSCALL || e->block.is_handler)
		return false;
	return !was_away ||
	       e->block.is_entry == (range->branch == TMK_BRANCH_CALL);
}

static void add_block(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	struct range *range = e->mode == TMK_MODE_KERNEL ? &part->kernel :
							   &part->user;
	struct tmk_place place =
		part->namer->place(part->namer, row, e->ip, e->mode, false);
	u64 last = place.address + e->block.last_ip - e->ip;

	if (!goes_on(part, row))
		tmk_edges_part_gap(part);
	if (range->is_open &&
	    is_target(range, e,
		      e->block.skips_kernel ||
			      part->last.event.mode != e->mode))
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
				 last, e->block.branch, true };
	tmk_keep_row(&part->last, row);
	if (e->has & TMK_HAS_INSTRUCTIONS)
		add_edge(part->edges,
			 (struct tmk_edge){ place.program, TMK_EDGE_BLOCK,
					    place.address, last, 1, 0 });
	else
		range->is_open = false;
}

/* SPE picks every operation alike, so each sample stands for a run of one. */
static void add_sample(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	struct tmk_namer *namer = part->namer;
	struct tmk_place place =
		namer->place(namer, row, e->ip, e->mode, false);
	u64 target = e->op.address[TMK_ADDRESS_TARGET];

	if (e->has & TMK_IS_SPECULATIVE)
		return;
	add_edge(part->edges,
		 (struct tmk_edge){ place.program, TMK_EDGE_BLOCK,
				    place.address, place.address, 1, 0 });
	if (tmk_event_is_taken_branch(e) && !((target ^ e->ip) >> 63))
		add_branch(part, place,
			   namer->place(namer, row, target, e->mode, false),
			   e->op.events & TMK_EVENT_MISPREDICTED);
}

void *tmk_edges_part_create(struct tmk_namer *namer)
{
	struct part *part = g_new0(struct part, 1);

	part->edges = tmk_edges_create();
	part->namer = namer;
	return part;
}

void tmk_edges_part_add(void *part, const struct tmk_row *rows, size_t count,
			GString *bytes)
{
	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		if (!(row->event->has & TMK_HAS_IP))
			continue;
		if (tmk_event_is_flow(row->event))
			add_block(part, row);
		else if (row->event->source == TMK_SOURCE_SPE)
			add_sample(part, row);
	}
}

void tmk_edges_part_finish(struct tmk_set *edges, void *data)
{
	struct part *part = data;
	const struct tmk_edge *edge;

	tmk_edges_part_gap(part);
	tmk_set_for_each(edge, part->edges)
		add_edge(edges, *edge);
	tmk_set_destroy(part->edges);
	g_free(part);
}
