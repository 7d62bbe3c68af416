// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/inlined.h"

#include "util/set.h"

struct known_block {
	struct tmk_location location;
	u64 ip;
	u64 instructions;
	u64 process; /* for user code */

	u32 first;
	u32 count;
};

struct tmk_inlined {
	struct tmk_namer *namer;
	struct tmk_set *blocks;
	GArray *portions;
	struct tmk_portion whole; /* of a row that cannot be divided */
};

struct tmk_inlined *tmk_inlined_create(struct tmk_namer *namer)
{
	struct tmk_inlined *inlined = g_new(struct tmk_inlined, 1);

	inlined->namer = namer;
	inlined->blocks = tmk_set_new(struct known_block, first);
	inlined->portions = tmk_array_new(struct tmk_portion);
	return inlined;
}

void tmk_inlined_destroy(struct tmk_inlined *inlined)
{
	tmk_set_destroy(inlined->blocks);
	g_array_unref(inlined->portions);
	g_free(inlined);
}

struct tmk_caller tmk_frame_at(struct tmk_namer *namer,
			       const struct tmk_row *block,
			       const struct tmk_frame *frame, u64 ip)
{
	struct tmk_place place =
		tmk_namer_place(namer, block, ip, frame->mode, true);

	if (!tmk_same_function(place.location, frame->location))
		place = (struct tmk_place){ .location = frame->location };
	tmk_keep_address_if_inlined(&place);
	return (struct tmk_caller){ place, frame->mode };
}

static bool is_same_source(const struct tmk_source_line *a,
			   const struct tmk_source_line *b)
{
	if (!a || !b)
		return a == b;
	return a->count == b->count &&
	       !memcmp(a->frames, b->frames, a->count * sizeof(*a->frames));
}

static void divide(struct tmk_inlined *inlined, const struct tmk_row *block,
		   struct known_block *known)
{
	const struct tmk_frame frame = { .location = block->location,
					 .mode = block->event->mode };
	struct tmk_namer *namer = inlined->namer;
	struct tmk_portion *last = NULL;
	u64 ip = known->ip;

	known->first = inlined->portions->len;
	for (u64 i = 0; i < MAX(known->instructions, 1); i++) {
		struct tmk_portion next = {};

		ip = tmk_namer_skip(namer, block, ip, !!i);
		next.frame = tmk_frame_at(namer, block, &frame, ip);
		if (!last || !is_same_source(last->frame.place.source,
					     next.frame.place.source))
			g_array_append_val(inlined->portions, next);
		last = tmk_array_last(inlined->portions, struct tmk_portion);
		last->instructions += !!known->instructions;
	}
	known->count = inlined->portions->len - known->first;
}

const struct tmk_portion *tmk_inlined_divide(struct tmk_inlined *inlined,
					     const struct tmk_row *block,
					     size_t *count)
{
	const struct tmk_event *e = block->event;
	struct known_block key = {
		.location = block->location,
		.ip = e->ip,
		.instructions = e->has & TMK_HAS_INSTRUCTIONS ?
					e->flow.instructions :
					0,
		.process = e->mode == TMK_MODE_KERNEL ? 0 :
							block->who.owner.pid,
	};
	struct known_block *known;

	if (!e->flow.is_straight) {
		inlined->whole = (struct tmk_portion){
			{ { .location = block->location }, e->mode },
			key.instructions
		};
		*count = 1;
		return &inlined->whole;
	}
	known = tmk_set_get(inlined->blocks, &key);
	if (!known->count)
		divide(inlined, block, known);
	*count = known->count;
	return &g_array_index(inlined->portions, struct tmk_portion,
			      known->first);
}

void tmk_list_frames(struct tmk_namer *namer, const struct tmk_row *row,
		     const struct tmk_stack *stack, GArray *callers)
{
	callers->len = 0;
	for (size_t i = stack->frames->len; i--;) {
		const struct tmk_frame *frame = tmk_stack_frame(stack, i);
		struct tmk_caller caller = tmk_frame_at(
			namer, row, frame,
			callers->len ? frame->last_ip : row->event->ip);

		g_array_append_val(callers, caller);
	}
}
