// SPDX-License-Identifier: GPL-2.0-only
#include "decode/flow_sums.h"

/*
 * Where CONTEXTIDR could already name the next task, or a switch could go unseen,
 * each function's address helps to tell who ran it.
 */
static bool may_sum(const struct tmk_flow *flow)
{
	const struct tmk_event *next = &flow->next;

	if (next->mode != TMK_MODE_KERNEL)
		return next->mode == TMK_MODE_USER;
	return flow->chunk->switch_ip && (!(next->has & TMK_HAS_CONTEXT) ||
					  next->has & TMK_IS_CONTEXT_CURRENT);
}

void tmk_flow_begin_sums(struct tmk_flow *flow)
{
	const struct tmk_event *next = &flow->next;
	struct tmk_sums *sums;
	u64 until;

	if (!may_sum(flow) || !tmk_owner_cursor_holds(flow->cursor, &until))
		return;
	sums = tmk_owner_cursor_sums(flow->cursor,
				     flow->chunk->sums == TMK_SUMS_BY_FUNCTION);
	tmk_sums_begin(sums,
		       next->mode == TMK_MODE_USER ? flow->code.pid : TMK_NO_ID,
		       next);
	sums->tail.function = tmk_sums_function(sums, &flow->code, next);
	if (!sums->tail.function)
		return;
	sums->all[0].start = flow->code.start;
	flow->sums = sums;
	flow->sums_from = next->time;
	flow->sums_until = MIN(
		until, tmk_filter_holds_until(flow->chunk->filter, next->time));
	flow->is_counted = flow->muted;
}

bool tmk_flow_sums_reach(const struct tmk_flow *flow,
			 const struct tmk_event *next)
{
	const struct tmk_code_space *space = flow->sums->space;
	const struct tmk_event *last = &flow->next;

	if ((next->has ^ last->has) & ~TMK_IS_NEAR_LATEST ||
	    next->time < space->from || tmk_event_moment(next) > space->until)
		return false;
	if (next->time == last->time && next->earliest == last->earliest &&
	    next->latest == last->latest)
		return true;
	return next->time >= flow->sums_from && next->latest >= last->latest &&
	       next->latest <= flow->sums_until;
}

static bool begins_row(const struct tmk_flow *flow, u16 function)
{
	return !flow->open || function != flow->sums->tail.function;
}

static void make_room(struct tmk_flow *flow)
{
	if (flow->counts_cycles)
		tmk_flow_drain_sums(flow);
	else
		tmk_sums_settle(flow->sums, &flow->sums->tail, 0, true);
}

static void add_pieces(struct tmk_flow *flow, u16 function, u64 count)
{
	struct tmk_piece piece = { function, begins_row(flow, function), 0 };
	struct tmk_sums *sums = flow->sums;

	for (; count; count -= piece.instructions, piece.rows = 0) {
		if (!tmk_shortcut_has_room(&sums->tail))
			make_room(flow);
		piece.instructions = MIN(count, UINT8_MAX);
		sums->pieces[sums->tail.piece_count++] = piece;
	}
}

bool tmk_flow_add_to_sums(struct tmk_flow *flow, const struct tmk_code *code,
			  u64 count)
{
	struct tmk_sums *sums = flow->sums;
	u16 function = sums->tail.function;

	if (code->start != sums->all[function].start)
		function = tmk_sums_function(sums, code, &flow->next);
	if (!function)
		return false;
	if (sums->by_function) {
		add_pieces(flow, function, count);
	} else {
		sums->tail.rows += begins_row(flow, function);
		sums->tail.instructions += count;
	}
	sums->tail.function = function;
	flow->open = true;
	return true;
}

const struct tmk_code *tmk_flow_summable_code(struct tmk_flow *flow, u64 ip,
					      u16 *function)
{
	const struct tmk_code *code;
	struct tmk_event at = flow->next;

	if (ip >> 63 != (at.mode == TMK_MODE_KERNEL))
		return NULL;
	at.ip = ip;
	code = tmk_owner_cursor_code(flow->cursor, &at);
	*function = tmk_sums_function(flow->sums, code, &at);
	return *function ? code : NULL;
}

static void drain_uncounted(struct tmk_flow *flow, struct tmk_function_sum *sum)
{
	struct tmk_event *event = tmk_flow_add_event(
		flow, TMK_HAS_IP | TMK_HAS_INSTRUCTIONS |
			      (sum->cycles ? TMK_HAS_CYCLES : 0));

	event->ip = sum->start;
	event->flow.last_ip = sum->start;
	event->flow.rows = sum->rows;
	event->flow.instructions = sum->instructions;
	event->flow.cycles = sum->cycles;
	*sum = (struct tmk_function_sum){ .start = sum->start };
	flow->is_counted = false;
}

static void drain_counted(struct tmk_flow *flow, struct tmk_function_sum *sum)
{
	u64 instructions = sum->instructions;

	if (!instructions)
		return;
	drain_uncounted(flow, sum);
	flow->uncounted = flow->cursor->count - 1;
	flow->counted = instructions;
	flow->is_counted = true;
}

static void drain_pieces(struct tmk_flow *flow, struct tmk_sums *sums)
{
	const struct tmk_piece *piece = sums->pieces;
	const struct tmk_piece *end = piece + sums->tail.piece_count;

	while (piece < end) {
		u16 index = piece->sum;
		struct tmk_function_sum sum = {
			.start = sums->all[index].start
		};

		for (; piece < end && piece->sum == index; piece++) {
			sum.rows += piece->rows;
			sum.instructions += piece->instructions;
		}
		drain_uncounted(flow, &sum);
	}
}

/* The function that ran last gets the last event, since that may still grow. */
void tmk_flow_drain_sums(struct tmk_flow *flow)
{
	struct tmk_sums *sums = flow->sums;
	u16 last = tmk_sum_of(sums, sums->tail.function);
	bool open = flow->open;

	if (!flow->counts_cycles)
		tmk_sums_settle(sums, &sums->tail, 0, sums->by_function);
	for (size_t i = 0; i < sums->used_count; i++)
		if (sums->used[i] != last)
			drain_counted(flow, &sums->all[sums->used[i]]);
	drain_counted(flow, &sums->all[last]);
	sums->used_count = 0;
	drain_pieces(flow, sums);
	if (sums->tail.instructions)
		drain_uncounted(flow,
				&(struct tmk_function_sum){
					sums->all[0].start, sums->tail.rows,
					sums->tail.instructions, 0 });
	sums->tail = (struct tmk_sums_tail){ .function = sums->tail.function };
	flow->function = sums->all[sums->tail.function].start;
	flow->open = open;
}
