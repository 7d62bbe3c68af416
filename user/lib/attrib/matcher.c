// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/matcher.h"

/* The second likeliest task is sought this many intervals from the first. */
#define MAX_RIVAL_DISTANCE 256
#define CACHED_PAGES 16

void tmk_matcher_init(struct tmk_matcher *matcher, enum tmk_origin origin)
{
	*matcher = (struct tmk_matcher){
		.origin = origin,
		.matches = g_array_new(FALSE, FALSE, sizeof(struct tmk_match)),
		.listed = g_new0(struct tmk_range_tasks, 1),
		.cache = tmk_timeline_cache_create(CACHED_PAGES),
		.selected = TMK_NO_CPU,
	};
}

void tmk_matcher_deinit(struct tmk_matcher *matcher)
{
	g_array_unref(matcher->matches);
	g_free(matcher->listed);
	tmk_timeline_cache_destroy(matcher->cache);
}

bool tmk_matcher_select(struct tmk_matcher *matcher,
			const struct tmk_evidence_base *base,
			const struct tmk_event *event)
{
	const struct tmk_timeline *timeline = &base->timelines[matcher->origin];
	struct tmk_timeline_cursor cursor =
		tmk_timeline_cursor(timeline, event->cpu, matcher->cache);
	bool markers = matcher->origin == TMK_FROM_MARKERS;

	if (!cursor.cpu)
		return false;
	if (matcher->selected != event->cpu) {
		matcher->selected = event->cpu;
		matcher->cpu = (struct tmk_cpu_evidence){
			.cursor = cursor,
			.count = cursor.cpu->count - 1,
			.tick = timeline->tick,
			.error = timeline->error,
			.rule = &base->rule,
			.knows_arrival = markers && base->rule.knows_arrival,
		};
		matcher->carried = (struct tmk_candidate_range){
			.last = cursor.cpu->count - 2
		};
	}
	matcher->cpu.only_listed = event->source != TMK_SOURCE_SAMPLE;
	return true;
}

/* A sample that only its address placed may still help to place the next. */
static bool needs_no_later_event(const struct tmk_cpu_evidence *cpu,
				 const struct tmk_candidate_range *range,
				 const struct tmk_event *event)
{
	return range->first == range->last &&
	       tmk_interval(cpu, range->first).task &&
	       (event->link != TMK_LINK_NONE ||
		range->reason == TMK_REASON_TIME);
}

/*
 * Whether flow links the event to one whose interval is known. Its evidence is then
 * flow, even if the address would have done too, so that the fast path gives the same
 * answer without looking addresses up.
 */
static bool is_tied(const struct tmk_cpu_evidence *cpu,
		    const struct tmk_candidate_range *range,
		    const struct tmk_candidate_range *before)
{
	return !range->is_timed && range->link == TMK_LINK_SAME &&
	       before->first == before->last && range->last == before->last &&
	       !(tmk_interval(cpu, range->last + 1).flags & TMK_RUN_NO_SWITCH);
}

/* Returns whether any event is left with more than one interval. */
static bool walk_forward(struct tmk_matcher *matcher,
			 const struct tmk_event *events,
			 struct tmk_match *matches, size_t *count,
			 bool may_stop)
{
	const struct tmk_cpu_evidence *cpu = &matcher->cpu;
	const struct tmk_candidate_range *before = &matcher->carried;
	bool doubt = false;

	for (size_t i = 0; i < *count; i++) {
		struct tmk_candidate_range *range = &matches[i].range;

		*range = tmk_range_find(&matcher->cpu, &events[i]);
		if (range->link != TMK_LINK_NONE &&
		    !tmk_range_follow(&matcher->cpu, range, before)) {
			range->link = TMK_LINK_NONE;
			/* A gap in the evidence may have cut a run short. */
			matcher->resyncs +=
				!(events[i].has & TMK_IS_MUTED) &&
				tmk_interval(cpu, range->first).task &&
				tmk_interval(cpu, range->last).task;
		}
		if (is_tied(cpu, range, before))
			range->reason = TMK_REASON_FLOW;
		doubt |= range->first != range->last;
		before = range;
		if (may_stop &&
		    needs_no_later_event(&matcher->cpu, range, &events[i]))
			*count = i + 1;
	}
	matcher->carried = *before;
	return doubt;
}

static void walk_backward(const struct tmk_matcher *matcher,
			  struct tmk_match *matches, size_t count)
{
	for (size_t i = count - 1; i--;)
		if (matches[i].range.first != matches[i].range.last)
			tmk_range_precede(&matcher->cpu, &matches[i].range,
					  &matches[i + 1].range);
}

/*
 * Operations are selected in program order. So a sample that was stamped
 * before another can have been selected is in the same interval or an earlier one.
 */
static void raise_by_earlier(const struct tmk_cpu_evidence *cpu,
			     const struct tmk_event *events,
			     struct tmk_match *matches, size_t count)
{
	u64 since = TMK_TIME_MAX;
	u32 floor = 0;

	for (size_t i = 0; i < count; i++) {
		struct tmk_candidate_range *range = &matches[i].range;

		if (events[i].earliest >= since)
			tmk_range_narrow(cpu, range, floor, UINT32_MAX,
					 TMK_REASON_ADDRESS);
		if (range->first > floor)
			since = TMK_TIME_MAX;
		floor = MAX(floor, range->first);
		if (range->first == floor)
			since = MIN(since,
				    tmk_plus(events[i].latest, cpu->tick));
	}
}

static void lower_by_later(const struct tmk_cpu_evidence *cpu,
			   const struct tmk_event *events,
			   struct tmk_match *matches, size_t count)
{
	u32 ceiling = UINT32_MAX;
	u64 until = 0;

	for (size_t i = count; i--;) {
		struct tmk_candidate_range *range = &matches[i].range;

		if (tmk_plus(events[i].latest, cpu->tick) <= until)
			tmk_range_narrow(cpu, range, 0, ceiling,
					 TMK_REASON_ADDRESS);
		if (range->last < ceiling)
			until = 0;
		ceiling = MIN(ceiling, range->last);
		if (range->last == ceiling)
			until = MAX(until, events[i].earliest);
	}
}

/* Near a switch, the callees of __switch_to() mostly run before it, and ftrace after. */
static void prefer_by_address(const struct tmk_matcher *matcher,
			      const struct tmk_event *event,
			      struct tmk_candidate_range *pair)
{
	u8 zones = tmk_event_zones(matcher->cpu.rule, event);

	if (zones & TMK_ZONE_CONTEXT_AHEAD && !(zones & TMK_ZONE_COMMON) &&
	    zones != TMK_ZONES_BLIND)
		pair->last = pair->first;
	else if (zones & TMK_ZONE_TRACER)
		pair->first = pair->last;
}

/*
 * SPE cores write samples in order, but the architecture does not promise it.
 * So order picks the likelier owner, and never makes one exact.
 */
static void weigh_by_order(const struct tmk_matcher *matcher,
			   const struct tmk_event *events,
			   struct tmk_match *matches, size_t count, u32 floor)
{
	u32 ceiling = UINT32_MAX;

	for (size_t i = 0; i < count; i++) {
		struct tmk_candidate_range *likely = &matches[i].likely;

		*likely = matches[i].range;
		likely->first = CLAMP(floor, likely->first, likely->last);
		floor = likely->first;
		if (likely->first + 1 == likely->last)
			prefer_by_address(matcher, &events[i], likely);
	}
	for (size_t i = count; i--;) {
		struct tmk_candidate_range *likely = &matches[i].likely;

		likely->last = CLAMP(ceiling, likely->first, likely->last);
		ceiling = likely->last;
	}
}

const struct tmk_match *tmk_matcher_match(struct tmk_matcher *matcher,
					  const struct tmk_event *events,
					  size_t *count, bool may_stop)
{
	u32 floor = matcher->carried.first;
	struct tmk_match *matches;

	if (matcher->matches->len < *count)
		g_array_set_size(matcher->matches, *count);
	matches = (struct tmk_match *)matcher->matches->data;
	if (!walk_forward(matcher, events, matches, count, may_stop))
		return matches;
	walk_backward(matcher, matches, *count);
	if (events->source == TMK_SOURCE_SPE) {
		raise_by_earlier(&matcher->cpu, events, matches, *count);
		lower_by_later(&matcher->cpu, events, matches, *count);
	}
	weigh_by_order(matcher, events, matches, *count, floor);
	return matches;
}

static bool is_rival(const struct tmk_cpu_evidence *cpu,
		     struct tmk_candidate_range range, u32 index,
		     const struct tmk_task *task)
{
	return index >= range.first && index <= range.last &&
	       !tmk_cpu_skips(cpu, index) &&
	       tmk_interval(cpu, index).task != task;
}

/* Adds the task of the nearest interval to @guess that has another, if one is near. */
static void add_rival(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range range, u32 guess, u64 moment,
		      struct tmk_candidates *set)
{
	const struct tmk_task *task = tmk_interval(cpu, guess).task;
	u32 distance = MIN(range.last - range.first, MAX_RIVAL_DISTANCE);

	for (u32 step = 1; step <= distance; step++) {
		u32 index = is_rival(cpu, range, guess - step, task) ?
				    guess - step :
				    guess + step;

		if (is_rival(cpu, range, index, task)) {
			tmk_candidates_add_task(
				set, tmk_interval(cpu, index).task, moment);
			return;
		}
	}
}

static void list_task(struct tmk_range_tasks *list, const struct tmk_task *task)
{
	for (u32 i = 0; i < list->count; i++)
		if (list->tasks[i] == task)
			return;
	list->tasks[list->count++] = task;
}

static void list_tasks(struct tmk_range_tasks *list,
		       const struct tmk_cpu_evidence *cpu,
		       struct tmk_candidate_range range)
{
	if (list->timeline == cpu->cursor.cpu && list->first == range.first &&
	    list->last == range.last && list->only_listed == cpu->only_listed)
		return;
	list->timeline = cpu->cursor.cpu;
	list->first = range.first;
	list->last = range.last;
	list->only_listed = cpu->only_listed;
	list->count = 0;
	for (u32 i = range.first;
	     i <= range.last && list->count < ARRAY_SIZE(list->tasks); i++)
		if (!tmk_cpu_skips(cpu, i))
			list_task(list, tmk_interval(cpu, i).task);
}

/* Adds the tasks of @range after the one at @guess. */
static void add_others(const struct tmk_matcher *matcher,
		       struct tmk_candidate_range range, u32 guess, u32 reach,
		       u64 moment, struct tmk_candidates *set)
{
	u32 width = range.last - range.first + 1;

	add_rival(&matcher->cpu, range, guess, moment, set);
	/* In these cases the search for a rival has seen every interval. */
	if (width == 2 || (set->count == 1 && width <= MAX_RIVAL_DISTANCE))
		return;
	if (width > reach) {
		tmk_candidates_add(set, TMK_ANY_TASK);
		return;
	}
	list_tasks(matcher->listed, &matcher->cpu, range);
	for (u32 i = 0; i < matcher->listed->count; i++)
		tmk_candidates_add_task(set, matcher->listed->tasks[i], moment);
}

static u64 likeliest_time(const struct tmk_event *event)
{
	return event->has & TMK_IS_NEAR_LATEST ? event->latest : event->time;
}

/* With no stamp at all, one interval is as likely as any other. */
static bool has_likeliest(struct tmk_candidate_range range,
			  const struct tmk_event *event)
{
	return range.first == range.last ||
	       (event->has & TMK_HAS_BOUNDS &&
		(likeliest_time(event) || range.first + 1 == range.last));
}

void tmk_matcher_candidates(const struct tmk_matcher *matcher,
			    const struct tmk_match *match,
			    const struct tmk_event *event, u32 reach,
			    struct tmk_candidates *set)
{
	const struct tmk_cpu_evidence *cpu = &matcher->cpu;
	u64 moment = tmk_event_moment(event);
	struct tmk_candidate_range range;
	u32 guess;

	if (!match || !has_likeliest(match->range, event)) {
		tmk_candidates_init(set, TMK_BY_NOTHING);
		tmk_candidates_add(set, TMK_ANY_TASK);
		return;
	}
	range = match->range;
	guess = range.first;
	if (range.first != range.last)
		guess = tmk_range_guess(cpu, match->likely,
					likeliest_time(event));
	tmk_candidates_init(set, tmk_matcher_evidence(matcher, range.reason));
	tmk_candidates_add_task(set, tmk_interval(cpu, guess).task, moment);
	if (range.first != range.last && !set->is_open)
		add_others(matcher, range, guess, reach, moment, set);
}
