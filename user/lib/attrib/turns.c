// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/turns.h"

#define LOOSE_BRACKET \
	(TMK_SLICE_DISTURBED | TMK_SLICE_OPEN_BEGIN | TMK_SLICE_OPEN_END)

#define STEPS_BEFORE_SEARCH 4
/* Looking further costs time, and a range this wide settles nothing. */
#define MAX_COUNTED 64

/* Stamps from @from to @to are those that the event cannot be told from. */
struct window {
	u64 from;
	u64 to;
};

u8 tmk_event_zones(const struct tmk_rule *rule, const struct tmk_event *event)
{
	if (event->has & TMK_IS_SPECULATIVE || !(event->has & TMK_HAS_IP) ||
	    event->mode == TMK_MODE_FIRMWARE)
		return TMK_ZONES_BLIND;
	if (event->mode != TMK_MODE_KERNEL)
		return TMK_ZONE_BODY | TMK_ZONE_OUTSIDE;
	return tmk_rule_zones(rule, event->ip);
}

static bool overlaps(struct window window, u64 begin, u64 end)
{
	return window.from <= end && window.to >= begin;
}

static bool admits(const struct tmk_track *track, u32 index,
		   struct window window, u8 zones)
{
	const struct tmk_slice *slice = &track->slices[index],
			       *next = slice + 1;
	u64 body_begin = slice->flags & TMK_SLICE_OPEN_END ? slice->begin :
							     slice->end;
	u64 body_end = next->flags & TMK_SLICE_OPEN_BEGIN ? next->end :
							    next->begin;

	if (tmk_track_skips(track, index))
		return false;
	if (!slice->task)
		return true;
	/* A tid changes in the middle of a turn, and any kernel code may follow. */
	if (slice->flags & TMK_SLICE_NO_SWITCH && !(zones & TMK_ZONE_OUTSIDE))
		zones |= TMK_ZONE_ARRIVAL;
	if (zones & TMK_ZONE_STRAY &&
	    (!track->knows_arrival || slice->flags & LOOSE_BRACKET))
		zones |= TMK_ZONE_ARRIVAL;
	return (zones & TMK_ZONE_ARRIVAL &&
		overlaps(window, slice->begin, slice->end)) ||
	       (zones & TMK_ZONE_BODY &&
		overlaps(window, body_begin, body_end)) ||
	       (zones & TMK_ZONE_DEPARTURE &&
		overlaps(window, next->begin, next->end));
}

u32 tmk_track_last_begun(const struct tmk_track *track, u64 time)
{
	const struct tmk_slice *slices = track->slices;
	u32 index = track->cursor;

	for (int step = 0; step < STEPS_BEFORE_SEARCH; step++, index++) {
		if (slices[index].begin > time)
			break;
		if (index + 1 == track->count || slices[index + 1].begin > time)
			return index;
	}
	return tmk_count_upto(slices, track->count, sizeof(*slices),
			      offsetof(struct tmk_slice, begin), time) -
	       1;
}

static u32 first_unfinished(const struct tmk_track *track, u32 last, u64 time)
{
	const struct tmk_slice *slices = track->slices;

	for (int step = 0; step < STEPS_BEFORE_SEARCH; step++, last--)
		if (!last || slices[last].end < time)
			return last;
	if (!time)
		return 0;
	return tmk_count_upto(slices, last + 1, sizeof(*slices),
			      offsetof(struct tmk_slice, end), time - 1) -
	       1;
}

static void shrink(struct tmk_turns *turns, u32 first, u32 last,
		   enum tmk_reason reason)
{
	if (first != turns->first || last != turns->last)
		turns->reason = reason;
	turns->first = first;
	turns->last = last;
}

/* Returns false, and changes nothing, if that would leave no slice. */
static bool trim(const struct tmk_track *track, struct tmk_turns *turns,
		 struct window window, u8 zones, enum tmk_reason reason)
{
	u32 first = turns->first, last = turns->last;

	while (first <= last && !admits(track, first, window, zones))
		first++;
	if (first > last)
		return false;
	while (!admits(track, last, window, zones))
		last--;
	shrink(turns, first, last, reason);
	return true;
}

struct tmk_turns tmk_turns_find(struct tmk_track *track,
				const struct tmk_event *event)
{
	struct window window = { 0, TMK_TIME_MAX };
	struct tmk_turns turns = { .link = event->link };

	if (event->has & TMK_HAS_BOUNDS)
		window = (struct window){
			tmk_minus(event->earliest,
				  track->tick - 1 + track->rounding),
			tmk_plus(event->latest, track->rounding),
		};
	turns.last = tmk_track_last_begun(track, window.to);
	turns.first = first_unfinished(track, turns.last, window.from);
	track->cursor = turns.last;
	if (turns.first != turns.last &&
	    trim(track, &turns, window, TMK_ZONE_ANY, TMK_REASON_TIME) &&
	    turns.first != turns.last)
		trim(track, &turns, window, tmk_event_zones(track->rule, event),
		     TMK_REASON_ADDRESS);
	return turns;
}

static bool begins_quietly(const struct tmk_track *track, u32 index)
{
	return index && index < track->count &&
	       track->slices[index].flags & TMK_SLICE_NO_SWITCH;
}

/* Widens @turns over the boundaries that are no switch. */
static struct tmk_turns widen(const struct tmk_track *track,
			      struct tmk_turns turns)
{
	while (begins_quietly(track, turns.first))
		turns.first--;
	while (begins_quietly(track, turns.last + 1))
		turns.last++;
	return turns;
}

/* No switch hides inside a slice whose task is known. */
static bool is_whole(const struct tmk_track *track, u32 index)
{
	return track->slices[index].task;
}

/* Switches can be counted only where each one has a slice. */
static bool is_countable(const struct tmk_track *track, struct tmk_turns turns)
{
	if (turns.last - turns.first > MAX_COUNTED)
		return false;
	for (u32 i = turns.first; i <= turns.last; i++)
		if (!is_whole(track, i))
			return false;
	return true;
}

bool tmk_turns_narrow(const struct tmk_track *track, struct tmk_turns *turns,
		      u32 first, u32 last, enum tmk_reason reason)
{
	first = MAX(first, turns->first);
	last = MIN(last, turns->last);
	if (first > last)
		return false;
	while (first < last && tmk_track_skips(track, first))
		first++;
	while (first < last && tmk_track_skips(track, last))
		last--;
	shrink(turns, first, last, reason);
	return true;
}

static bool intersect(const struct tmk_track *track, struct tmk_turns *turns,
		      u32 first, u32 last)
{
	return tmk_turns_narrow(track, turns, first, last, TMK_REASON_FLOW);
}

bool tmk_turns_follow(const struct tmk_track *track, struct tmk_turns *turns,
		      const struct tmk_turns *before)
{
	struct tmk_turns from = widen(track, *before);

	switch (turns->link) {
	case TMK_LINK_SAME:
		/* A gap in the evidence may have swallowed the start of a turn. */
		return intersect(
			track, turns, before->first,
			track->slices[from.last].task &&
					track->slices[before->first].task ?
				from.last :
				UINT32_MAX);
	case TMK_LINK_SWITCH:
		from.first = before->first;
		if (!is_countable(track, from))
			return intersect(track, turns,
					 from.first +
						 is_whole(track, from.first),
					 UINT32_MAX);
		from.last = MIN(from.last + 1, track->count - 1);
		return intersect(track, turns, before->first + 1,
				 widen(track, from).last);
	case TMK_LINK_LATER:
		return intersect(track, turns, before->first, UINT32_MAX);
	default:
		return true;
	}
}

bool tmk_turns_precede(const struct tmk_track *track, struct tmk_turns *turns,
		       const struct tmk_turns *after)
{
	struct tmk_turns to = widen(track, *after);

	switch (after->link) {
	case TMK_LINK_SAME:
		return intersect(track, turns, to.first, after->last);
	case TMK_LINK_SWITCH:
		to.last = after->last;
		if (!is_countable(track, to) || !to.first)
			return intersect(track, turns, 0,
					 tmk_minus(to.last,
						   is_whole(track, to.last)));
		to.first--;
		return intersect(track, turns, widen(track, to).first,
				 after->last - 1);
	case TMK_LINK_LATER:
		return intersect(track, turns, 0, after->last);
	default:
		return true;
	}
}

static u64 likely_switch_time(const struct tmk_track *track,
			      const struct tmk_slice *slice)
{
	/* An exec exchanges tids as soon as it has woken from waiting for that. */
	if (slice->flags & (TMK_SLICE_OPEN_END | TMK_SLICE_NO_SWITCH))
		return slice->begin;
	/* The module's hook follows the switch closely. */
	if (slice->flags & TMK_SLICE_OPEN_BEGIN || track->ends_at_hook)
		return slice->end;
	return slice->begin + (slice->end - slice->begin) / 2;
}

u32 tmk_turns_guess(const struct tmk_track *track, struct tmk_turns turns,
		    u64 time)
{
	u32 low = turns.first, high = turns.last, guess;

	while (low < high) {
		u32 middle = high - (high - low) / 2;

		if (likely_switch_time(track, &track->slices[middle]) <= time)
			low = middle;
		else
			high = middle - 1;
	}
	for (guess = low; guess < turns.last && tmk_track_skips(track, guess);)
		guess++;
	return guess;
}
