// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_elements.h"

#define FIRST_ROOM 4096
/* Far beyond any core's speculation; it bounds the work on damaged trace. */
#define MAX_LOOK_BACK 4096

static u32 steps_of(const struct tmk_etm_element *element)
{
	if (element->kind == TMK_ETM_ATOMS)
		return element->count;
	return element->kind < TMK_ETM_ADDRESS;
}

void tmk_etm_add(struct tmk_etm_elements *elements,
		 struct tmk_etm_element element)
{
	if (elements->count == elements->room) {
		elements->room = MAX(2 * elements->room, FIRST_ROOM);
		elements->all = g_renew(struct tmk_etm_element, elements->all,
					elements->room);
	}
	elements->all[elements->count++] = element;
	/* Execution beyond the core's deepest speculation is committed without a packet. */
	elements->depth =
		MIN(elements->depth + steps_of(&element), elements->max_depth);
}

void tmk_etm_cancel(struct tmk_etm_elements *elements, u32 steps)
{
	size_t first = tmk_minus(elements->count, MAX_LOOK_BACK);

	steps = MIN(steps, elements->depth);
	elements->depth -= steps;
	for (size_t i = elements->count; steps && i-- > first;) {
		struct tmk_etm_element *element = &elements->all[i];

		if (tmk_etm_is_loss(element))
			break;
		if (steps_of(element) > steps) {
			element->count -= steps;
			break;
		}
		steps -= steps_of(element);
		if (element->kind < TMK_ETM_STAMP)
			element->kind = TMK_ETM_NOTHING;
	}
}

void tmk_etm_mispredict(struct tmk_etm_elements *elements)
{
	size_t first = tmk_minus(elements->count, MAX_LOOK_BACK);

	for (size_t i = elements->count; i-- > first;) {
		struct tmk_etm_element *element = &elements->all[i];

		if (element->kind == TMK_ETM_ATOMS)
			element->value ^= BIT(element->count - 1);
		if (steps_of(element) || tmk_etm_is_loss(element))
			break;
		if (element->kind == TMK_ETM_ADDRESS)
			element->kind = TMK_ETM_NOTHING;
	}
}

static size_t find(const struct tmk_etm_elements *elements,
		   enum tmk_etm_kind kind, size_t from, size_t end)
{
	while (from < end && elements->all[from].kind != kind)
		from++;
	return from;
}

size_t tmk_etm_seek(const struct tmk_etm_elements *elements, size_t from,
		    size_t index)
{
	size_t end = elements->count;

	while (from < end) {
		size_t middle = from + (end - from) / 2;

		if (elements->all[middle].index < index)
			from = middle + 1;
		else
			end = middle;
	}
	return from;
}

static size_t find_sync(const struct tmk_etm_elements *elements, size_t index)
{
	return find(elements, TMK_ETM_SYNC, tmk_etm_seek(elements, 0, index),
		    elements->count);
}

/*
 * A sync point does not interrupt the flow, and a decoder that starts there
 * only catches up once it has an address and a stamp. It takes over after a
 * count of cycles, so that none is shared between two chunks.
 */
size_t tmk_etm_handover(const struct tmk_etm_elements *elements, size_t index)
{
	size_t sync = find_sync(elements, index), end, from, stamp, cycles;

	if (sync == elements->count)
		return sync;
	index = elements->all[sync].index;
	end = find_sync(elements, index + TMK_ETM_REACH);
	from = MAX(tmk_etm_seek(elements, sync, index + TMK_FLOW_LEAD),
		   find(elements, TMK_ETM_ADDRESS, sync, end));
	stamp = find(elements, TMK_ETM_STAMP, sync, end);
	if (stamp < end)
		from = MAX(from, stamp);
	cycles = find(elements, TMK_ETM_CYCLES, from, end);
	return cycles < end ? cycles + 1 : from;
}
