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

/*
 * A sync point does not interrupt the flow, and a decoder that starts there
 * only catches up once it has an address and a stamp. It takes over after a
 * count of cycles, so that none is shared between two chunks.
 */
size_t tmk_etm_handover(const struct tmk_etm_elements *elements, size_t index)
{
	size_t count = elements->count, end, address, stamp, cycles;
	size_t sync = find(elements, TMK_ETM_SYNC, 0, count);

	while (sync < count && elements->all[sync].index < index)
		sync = find(elements, TMK_ETM_SYNC, sync + 1, count);
	if (sync == count)
		return count;
	end = find(elements, TMK_ETM_SYNC, sync + 1, count);
	address = find(elements, TMK_ETM_ADDRESS, sync, end);
	if (find(elements, TMK_ETM_TRACE_ON, sync, address) < address)
		return sync;
	stamp = find(elements, TMK_ETM_STAMP, sync, end);
	if (stamp < end)
		address = MAX(address, stamp);
	cycles = find(elements, TMK_ETM_CYCLES, address, end);
	return cycles < end ? cycles + 1 : address;
}
