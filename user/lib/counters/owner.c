// SPDX-License-Identifier: GPL-2.0-only
#include "counters/owner.h"

/* The last slice that may have begun by @time. It has one on either side. */
static const struct tmk_slice *slice_at(const struct tmk_timeline *timeline,
					int cpu, u64 time)
{
	const GArray *slices = tmk_timeline_of(timeline, cpu);
	size_t count;

	if (!slices)
		return NULL;
	count = tmk_array_count_upto(slices, struct tmk_slice, begin,
				     tmk_plus(time, TMK_ROUNDING));
	if (count < 2 || count == slices->len)
		return NULL;
	return &g_array_index(slices, struct tmk_slice, count - 1);
}

/* The latest that the switch to @slice can have been. */
static u64 latest(const struct tmk_timeline *timeline,
		  const struct tmk_slice *slice)
{
	return tmk_plus(slice->end, timeline->tick + TMK_ROUNDING);
}

/* perf reads between a marker's two stamps. Returns the turn that ends there. */
static const struct tmk_slice *turn_before(struct tmk_counter_owners *owners,
					   const struct tmk_difference *d)
{
	const struct tmk_timeline *markers =
		&owners->evidence->timelines[TMK_FROM_MARKERS];
	const struct tmk_slice *next = slice_at(markers, d->cpu, d->time);
	u64 lead;

	if (!next || next->flags & TMK_SLICE_NO_SWITCH ||
	    d->time > latest(markers, next))
		return NULL;
	lead = tmk_minus(next->end, d->time);
	if (!(next->flags & TMK_SLICE_OPEN_END))
		g_array_append_val(owners->leads, lead);
	return next - 1;
}

/*
 * The leader counts switches only while the group runs. Markers see the rest,
 * and name a task that was reaped before its last switch.
 */
static enum tmk_confidence judge_turn(struct tmk_counter_owners *owners,
				      struct tmk_difference *d)
{
	const struct tmk_slice *turn = d->at_switch ? turn_before(owners, d) :
						      NULL;

	if (turn && !d->task)
		d->task = turn->task;
	if (!turn || !d->since || turn->flags & TMK_SLICE_NO_SWITCH)
		return d->may_hide_gap ? TMK_AMBIGUOUS : TMK_EXACT;
	if (tmk_plus(d->since, TMK_ROUNDING) < turn->begin)
		d->cause = TMK_CAUSE_OFF_PMU;
	return TMK_EXACT;
}

static bool is_within_turn(const struct tmk_timeline *timeline,
			   const struct tmk_difference *d)
{
	const struct tmk_slice *slice = slice_at(timeline, d->cpu, d->time);

	return slice && slice->task && slice->task == d->task &&
	       d->since > latest(timeline, slice) &&
	       !(slice[1].flags & TMK_SLICE_OPEN_BEGIN);
}

static enum tmk_confidence judge(struct tmk_counter_owners *owners,
				 struct tmk_difference *d)
{
	if (d->follows_task)
		return TMK_EXACT;
	if (d->one_turn)
		return judge_turn(owners, d);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		if (is_within_turn(&owners->evidence->timelines[origin], d))
			return TMK_EXACT;
	d->cause = TMK_CAUSE_SHARED;
	return TMK_UNKNOWN;
}

enum tmk_confidence tmk_counter_find_owner(struct tmk_counter_owners *owners,
					   struct tmk_difference *difference)
{
	enum tmk_confidence confidence = TMK_UNKNOWN;

	owners->read_at_switch |= difference->at_switch;
	owners->may_hide_gap |= difference->may_hide_gap;
	if (!difference->cause)
		confidence = judge(owners, difference);
	if (!difference->cause && !difference->task)
		difference->cause = TMK_CAUSE_NAMELESS;
	if (!difference->cause)
		return confidence;
	difference->task = NULL;
	return TMK_UNKNOWN;
}

static int compare_leads(const void *a, const void *b)
{
	return tmk_compare(*(const u64 *)a, *(const u64 *)b);
}

void tmk_counter_explain_owners(struct tmk_counter_owners *owners,
				struct tmk_notes *notes)
{
	GArray *leads = owners->leads;

	if (owners->read_at_switch)
		tmk_note(
			notes,
			"counters are read at perf's switch-out point, so the rest of each switch counts for the next thread");
	g_array_sort(leads, compare_leads);
	if (leads->len)
		tmk_note(notes,
			 "by %u markers, the true switch is within %" PRIu64
			 " ns of the read at the median, and %" PRIu64
			 " ns at most",
			 leads->len, g_array_index(leads, u64, leads->len / 2),
			 g_array_index(leads, u64, leads->len - 1));
	if (owners->may_hide_gap)
		tmk_note(
			notes,
			"perf ran without --running-time, so time off the PMU may go unseen");
}
