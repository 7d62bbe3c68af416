// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/range.h"

#define LOOSE_BRACKET \
	(TMK_RUN_DISTURBED | TMK_RUN_OPEN_BEGIN | TMK_RUN_OPEN_END)

#define STEPS_BEFORE_SEARCH 4
/* Looking further costs time, and a wider range has many candidates anyway. */
#define MAX_COUNTED 64

/* A switch whose stamp lies in this range may be before or after the event. */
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

static bool admits(const struct tmk_cpu_evidence *cpu, u32 index,
		   struct window window, u8 zones)
{
	struct tmk_run_interval interval = tmk_interval(cpu, index);
	struct tmk_run_interval next = tmk_interval(cpu, index + 1);
	u64 body_begin = interval.flags & TMK_RUN_OPEN_END ? interval.begin :
							     interval.end;
	u64 body_end = next.flags & TMK_RUN_OPEN_BEGIN ? next.end : next.begin;

	if (tmk_cpu_skips(cpu, index))
		return false;
	if (!interval.task)
		return true;
	/* A tid changes in the middle of a run, and any kernel code may follow. */
	if (interval.flags & TMK_RUN_NO_SWITCH && !(zones & TMK_ZONE_OUTSIDE))
		zones |= TMK_ZONE_ARRIVAL;
	if (zones & TMK_ZONE_STRAY &&
	    (!cpu->knows_arrival || interval.flags & LOOSE_BRACKET))
		zones |= TMK_ZONE_ARRIVAL;
	if (zones & TMK_ZONE_TRACER && next.flags & TMK_RUN_DISTURBED)
		zones |= TMK_ZONE_DEPARTURE;
	return (zones & TMK_ZONE_ARRIVAL &&
		overlaps(window, interval.begin, interval.end)) ||
	       (zones & TMK_ZONE_BODY &&
		overlaps(window, body_begin, body_end)) ||
	       (zones & TMK_ZONE_DEPARTURE &&
		overlaps(window, next.begin, next.end));
}

u32 tmk_cpu_last_begun(const struct tmk_cpu_evidence *cpu, u64 time)
{
	u32 index = cpu->recent;

	for (int step = 0; step < STEPS_BEFORE_SEARCH; step++, index++) {
		if (tmk_interval(cpu, index).begin > time)
			break;
		if (index + 1 == cpu->count ||
		    tmk_interval(cpu, index + 1).begin > time)
			return index;
	}
	return tmk_timeline_last_begun(&cpu->cursor, time);
}

static u32 first_unfinished(const struct tmk_cpu_evidence *cpu, u32 last,
			    u64 time)
{
	for (int step = 0; step < STEPS_BEFORE_SEARCH; step++, last--)
		if (!last || tmk_interval(cpu, last).end < time)
			return last;
	return time ? MIN(last,
			  tmk_timeline_last_ended(&cpu->cursor, time - 1)) :
		      0;
}

static void shrink(struct tmk_candidate_range *range, u32 first, u32 last,
		   enum tmk_reason reason)
{
	if (first != range->first || last != range->last)
		range->reason = reason;
	range->first = first;
	range->last = last;
}

/* Returns false, and changes nothing, if that would leave no interval. */
static bool trim(const struct tmk_cpu_evidence *cpu,
		 struct tmk_candidate_range *range, struct window window,
		 u8 zones, enum tmk_reason reason)
{
	u32 first = range->first, last = range->last;

	while (first <= last && !admits(cpu, first, window, zones))
		first++;
	if (first > last)
		return false;
	while (!admits(cpu, last, window, zones))
		last--;
	shrink(range, first, last, reason);
	return true;
}

static struct window window_of(const struct tmk_cpu_evidence *cpu,
			       const struct tmk_event *event)
{
	if (!(event->has & TMK_HAS_BOUNDS))
		return (struct window){ 0, TMK_TIME_MAX };
	return (struct window){
		tmk_minus(event->earliest, cpu->tick - 1 + cpu->error),
		tmk_plus(event->latest, cpu->error),
	};
}

struct tmk_candidate_range tmk_range_find(struct tmk_cpu_evidence *cpu,
					  const struct tmk_event *event)
{
	struct tmk_candidate_range range = { .link = event->link };
	struct window window = window_of(cpu, event);

	range.last = tmk_cpu_last_begun(cpu, window.to);
	range.first = first_unfinished(cpu, range.last, window.from);
	cpu->recent = range.last;
	range.is_timed = range.first == range.last;
	if (range.first != range.last &&
	    trim(cpu, &range, window, TMK_ZONE_ANY, TMK_REASON_TIME) &&
	    range.first != range.last)
		trim(cpu, &range, window, tmk_event_zones(cpu->rule, event),
		     TMK_REASON_ADDRESS);
	return range;
}

bool tmk_cpu_admits_user_code(struct tmk_cpu_evidence *cpu,
			      const struct tmk_event *event)
{
	struct tmk_candidate_range range = tmk_range_find(cpu, event);

	for (u32 i = range.first; i <= range.last; i++) {
		const struct tmk_task *task = tmk_interval(cpu, i).task;

		if ((!task || task->ids.tid != TMK_IDLE_TID) &&
		    admits(cpu, i, window_of(cpu, event),
			   tmk_event_zones(cpu->rule, event)))
			return true;
	}
	return false;
}

static bool begins_without_switch(const struct tmk_cpu_evidence *cpu, u32 index)
{
	return index && index < cpu->count &&
	       tmk_interval(cpu, index).flags & TMK_RUN_NO_SWITCH;
}

/* Widens @range over the boundaries that are no switch. */
static struct tmk_candidate_range widen(const struct tmk_cpu_evidence *cpu,
					struct tmk_candidate_range range)
{
	while (begins_without_switch(cpu, range.first))
		range.first--;
	while (begins_without_switch(cpu, range.last + 1))
		range.last++;
	return range;
}

/* No switch hides inside an interval whose task is known. */
static bool has_task(const struct tmk_cpu_evidence *cpu, u32 index)
{
	return tmk_interval(cpu, index).task;
}

/* Switches can be counted only where each one has an interval. */
static bool is_countable(const struct tmk_cpu_evidence *cpu,
			 struct tmk_candidate_range range)
{
	if (range.last - range.first > MAX_COUNTED)
		return false;
	for (u32 i = range.first; i <= range.last; i++)
		if (!has_task(cpu, i))
			return false;
	return true;
}

bool tmk_range_narrow(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range *range, u32 first, u32 last,
		      enum tmk_reason reason)
{
	first = MAX(first, range->first);
	last = MIN(last, range->last);
	if (first > last)
		return false;
	while (first < last && tmk_cpu_skips(cpu, first))
		first++;
	while (first < last && tmk_cpu_skips(cpu, last))
		last--;
	shrink(range, first, last, reason);
	return true;
}

static bool intersect(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range *range, u32 first, u32 last)
{
	return tmk_range_narrow(cpu, range, first, last, TMK_REASON_FLOW);
}

bool tmk_range_follow(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range *range,
		      const struct tmk_candidate_range *before)
{
	struct tmk_candidate_range from = widen(cpu, *before);

	switch (range->link) {
	case TMK_LINK_SAME:
		/* A gap in the evidence may have swallowed the start of a run. */
		return intersect(
			cpu, range, before->first,
			tmk_interval(cpu, from.last).task &&
					tmk_interval(cpu, before->first).task ?
				from.last :
				UINT32_MAX);
	case TMK_LINK_SWITCH:
		from.first = before->first;
		if (!is_countable(cpu, from))
			return intersect(cpu, range,
					 from.first + has_task(cpu, from.first),
					 UINT32_MAX);
		from.last = MIN(from.last + 1, cpu->count - 1);
		return intersect(cpu, range, before->first + 1,
				 widen(cpu, from).last);
	case TMK_LINK_LATER:
		return intersect(cpu, range, before->first, UINT32_MAX);
	default:
		return true;
	}
}

bool tmk_range_precede(const struct tmk_cpu_evidence *cpu,
		       struct tmk_candidate_range *range,
		       const struct tmk_candidate_range *after)
{
	struct tmk_candidate_range to = widen(cpu, *after);

	switch (after->link) {
	case TMK_LINK_SAME:
		return intersect(cpu, range, to.first, after->last);
	case TMK_LINK_SWITCH:
		to.last = after->last;
		if (!is_countable(cpu, to) || !to.first)
			return intersect(cpu, range, 0,
					 tmk_minus(to.last,
						   has_task(cpu, to.last)));
		to.first--;
		return intersect(cpu, range, widen(cpu, to).first,
				 after->last - 1);
	case TMK_LINK_LATER:
		return intersect(cpu, range, 0, after->last);
	default:
		return true;
	}
}

u32 tmk_range_guess(const struct tmk_cpu_evidence *cpu,
		    struct tmk_candidate_range range, u64 time)
{
	u32 guess = tmk_cpu_last_begun(cpu, time), lowest;

	guess = CLAMP(guess, range.first, range.last);
	lowest = MAX(range.first, tmk_minus(guess, MAX_COUNTED));
	while (guess > lowest &&
	       tmk_likely_switch_time(tmk_interval(cpu, guess)) > time)
		guess--;
	while (guess < range.last && tmk_cpu_skips(cpu, guess))
		guess++;
	return guess;
}
