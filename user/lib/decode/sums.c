// SPDX-License-Identifier: GPL-2.0-only
#include "decode/sums.h"

#include "util/set.h"

struct numbered_function {
	u64 start;
	u64 space;
	u16 number;
};

struct tmk_sums *tmk_sums_create(bool by_function)
{
	struct tmk_sums *sums = g_new0(struct tmk_sums, 1);

	sums->by_function = by_function;
	sums->numbers = tmk_set_new(struct numbered_function, number);
	return sums;
}

void tmk_sums_destroy(struct tmk_sums *sums)
{
	tmk_set_destroy(sums->numbers);
	g_free(sums);
}

bool tmk_sums_are_full(const struct tmk_sums *sums)
{
	return sums->numbers->count == TMK_MAX_FUNCTIONS ||
	       sums->last_space == BIT(TMK_SPACE_BITS) - 1;
}

/* Kernel code is looked up at an event's time, and user code at its moment. */
static bool holds_at(u64 from, u64 until, const struct tmk_event *event)
{
	u64 moment = tmk_event_moment(event);

	return moment <= until &&
	       (event->mode == TMK_MODE_KERNEL ? event->time ?: moment :
						 moment) >= from;
}

void tmk_sums_begin(struct tmk_sums *sums, u32 pid,
		    const struct tmk_event *next)
{
	struct tmk_code_space *space =
		pid == TMK_NO_ID ?
			&sums->kernel :
			&sums->processes[tmk_hash(pid, TMK_SPACE_SLOT_BITS)];

	if (!space->id || space->pid != pid ||
	    !holds_at(space->from, space->until, next))
		*space = (struct tmk_code_space){ pid, ++sums->last_space, 0,
						  TMK_TIME_MAX };
	sums->space = space;
}

u16 tmk_sums_function(struct tmk_sums *sums, const struct tmk_code *code,
		      const struct tmk_event *next)
{
	struct tmk_code_space *space = sums->space;
	struct numbered_function key = { code->start, space->id, 0 }, *found;

	if (!code->bytes || !holds_at(code->from, code->until, next) ||
	    (next->mode == TMK_MODE_USER && code->pid != space->pid) ||
	    sums->numbers->count == TMK_MAX_FUNCTIONS)
		return 0;
	found = tmk_set_get(sums->numbers, &key);
	if (!found->number) {
		found->number = sums->numbers->count;
		sums->all[found->number].start = code->start;
		space->from = MAX(space->from, code->from);
		space->until = MIN(space->until, code->until);
	}
	return found->number;
}
