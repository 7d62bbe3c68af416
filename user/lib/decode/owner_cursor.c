// SPDX-License-Identifier: GPL-2.0-only
#include "decode/source.h"

#define FIRST_SHORTCUT_BITS 12

void tmk_owner_cursor_init(struct tmk_owner_cursor *cursor,
			   const struct tmk_evidence_base *base,
			   struct tmk_locator *locator, tmk_rows_fn take,
			   void *data)
{
	memset(cursor, 0, sizeof(*cursor));
	cursor->events = g_new0(struct tmk_event, TMK_FLUSH_MAX);
	cursor->rows = g_new0(struct tmk_row, TMK_FLUSH_MAX);
	cursor->due = TMK_FLUSH_MIN;
	cursor->take = take;
	cursor->data = data;
	cursor->locator = locator;
	tmk_attributor_init(&cursor->attributor, base);
}

static void drop_sums(struct tmk_owner_cursor *cursor)
{
	if (cursor->sums)
		tmk_shortcuts_deinit(&cursor->shortcuts);
	g_clear_pointer(&cursor->sums, tmk_sums_destroy);
}

struct tmk_sums *tmk_owner_cursor_sums(struct tmk_owner_cursor *cursor,
				       bool by_function)
{
	if (cursor->sums && !tmk_sums_are_full(cursor->sums))
		return cursor->sums;
	drop_sums(cursor);
	tmk_shortcuts_init(&cursor->shortcuts, FIRST_SHORTCUT_BITS);
	cursor->sums = tmk_sums_create(by_function);
	return cursor->sums;
}

void tmk_owner_cursor_deinit(struct tmk_owner_cursor *cursor)
{
	for (int id = 0; id < TMK_SOURCES; id++)
		if (cursor->cache[id])
			tmk_source(id)->free_cache(cursor->cache[id]);
	drop_sums(cursor);
	tmk_attributor_deinit(&cursor->attributor);
	g_free(cursor->events);
	g_free(cursor->rows);
}

static void reset_ahead(struct tmk_owner_cursor *cursor)
{
	cursor->ahead = cursor->attributor;
	cursor->seen = 0;
	cursor->sure_pid = TMK_NO_ID;
}

void tmk_owner_cursor_restart(struct tmk_owner_cursor *cursor, u32 buffer_tid)
{
	tmk_attributor_restart(&cursor->attributor, buffer_tid);
	reset_ahead(cursor);
}

static void attribute(struct tmk_owner_cursor *cursor,
		      const struct tmk_event *events, size_t count)
{
	if (cursor->locator)
		tmk_attribute(&cursor->attributor, events, count, cursor->rows);
	else
		for (size_t i = 0; i < count; i++)
			cursor->rows[i].event = &events[i];
	reset_ahead(cursor);
}

int tmk_owner_cursor_flush(struct tmk_owner_cursor *cursor)
{
	size_t first = 0, end = cursor->count;

	cursor->count = 0;
	cursor->due = TMK_FLUSH_MIN;
	attribute(cursor, cursor->events, end);
	while (first < end && cursor->events[first].has & TMK_IS_MUTED)
		first++;
	while (first < end && cursor->events[end - 1].has & TMK_IS_MUTED)
		end--;
	return cursor->take(cursor->data, cursor->rows + first, end - first);
}

static void look_ahead(struct tmk_owner_cursor *cursor)
{
	tmk_attribute(&cursor->ahead, cursor->events + cursor->seen,
		      cursor->count - cursor->seen,
		      cursor->rows + cursor->seen);
	cursor->seen = cursor->count;
}

bool tmk_owner_cursor_holds(struct tmk_owner_cursor *cursor, u64 *until)
{
	look_ahead(cursor);
	return tmk_attributor_holds(&cursor->ahead,
				    &cursor->rows[cursor->count - 1], until);
}

static size_t list_pids(const struct tmk_candidates *set, u32 *pids)
{
	size_t count = 0;

	for (u32 i = 0; i < set->count; i++) {
		u32 pid = set->members[i].pid;
		size_t at = 0;

		while (at < count && pids[at] != pid)
			at++;
		if (pid == TMK_NO_ID || at == TMK_MAX_PIDS) {
			pids[0] = TMK_NO_ID;
			return 1;
		}
		pids[at] = pid;
		count += at == count;
	}
	return count;
}

size_t tmk_owner_cursor_pids(struct tmk_owner_cursor *cursor,
			     const struct tmk_event *next, u32 *pids)
{
	bool same = cursor->sure_pid != TMK_NO_ID &&
		    next->link == TMK_LINK_SAME;
	struct tmk_candidates set;
	struct tmk_event event;
	struct tmk_row row;

	for (; same && cursor->checked < cursor->count; cursor->checked++)
		same = cursor->events[cursor->checked].link == TMK_LINK_SAME;
	pids[0] = cursor->sure_pid;
	if (same)
		return 1;

	look_ahead(cursor);
	cursor->checked = cursor->count;
	event = *next;
	event.has |= TMK_HAS_IP;
	tmk_attributor_peek(&cursor->ahead, &event, &set);
	tmk_decide(&set, &row);
	cursor->sure_pid = tmk_row_confidence(&row) == TMK_EXACT ?
				   row.who.owner.pid :
				   TMK_NO_ID;
	return list_pids(&set, pids);
}

const struct tmk_code *tmk_owner_cursor_code(struct tmk_owner_cursor *cursor,
					     const struct tmk_event *next)
{
	u32 pids[TMK_MAX_PIDS];

	if (!cursor->locator) {
		cursor->no_code = (struct tmk_code){ .start = next->ip,
						     .end = next->ip + 1,
						     .until = TMK_TIME_MAX };
		return &cursor->no_code;
	}
	if (next->mode != TMK_MODE_USER && next->mode != TMK_MODE_FIRMWARE)
		return tmk_locate(cursor->locator, next, TMK_NO_ID);
	return tmk_locate_in_any(cursor->locator, next, pids,
				 tmk_owner_cursor_pids(cursor, next, pids));
}

/* Whether each timeline in use has come down to one interval. */
static bool is_settled(const struct tmk_attributor *attributor)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++) {
		const struct tmk_matcher *matcher =
			&attributor->matchers[origin];

		if (matcher->selected != TMK_NO_CPU &&
		    matcher->carried.first != matcher->carried.last)
			return false;
	}
	return true;
}

/* Whether a later stamp could still decide some of the waiting events. */
static bool awaits_stamp(struct tmk_owner_cursor *cursor)
{
	const struct tmk_row *last = &cursor->rows[cursor->count - 1];

	if (cursor->events[cursor->count - 1].link == TMK_LINK_NONE)
		return false;
	look_ahead(cursor);
	if (last->who.evidence != TMK_BY_CONTEXT || is_settled(&cursor->ahead))
		return tmk_row_confidence(last) == TMK_AMBIGUOUS;
	/* A context places its own event only, and a stamp those before it too. */
	for (size_t i = 0; i < cursor->count; i++)
		if (tmk_row_confidence(&cursor->rows[i]) == TMK_AMBIGUOUS)
			return true;
	return false;
}

/* An attributor finds the CPU's timeline with its first event. */
static bool may_pause(struct tmk_owner_cursor *cursor)
{
	const struct tmk_attributor *attributor = &cursor->attributor;

	if (attributor->cpu == TMK_NO_CPU &&
	    attributor->buffer_tid == TMK_NO_ID) {
		look_ahead(cursor);
		attributor = &cursor->ahead;
	}
	return tmk_attributor_may_pause(attributor,
					&cursor->events[cursor->count - 1]);
}

bool tmk_owner_cursor_is_ready(struct tmk_owner_cursor *cursor)
{
	if (!cursor->locator || may_pause(cursor) ||
	    (cursor->count >= TMK_FLUSH_USUAL && !awaits_stamp(cursor)))
		return true;
	cursor->due = MIN(cursor->count + TMK_FLUSH_MIN, TMK_FLUSH_MAX);
	return false;
}
