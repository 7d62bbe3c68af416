// SPDX-License-Identifier: GPL-2.0-only
#include "sched/slices.h"

/* The name that a task had in the last moment of @period. */
static struct tmk_owner owner_in(const struct tmk_task *task,
				 struct tmk_period period)
{
	return task ? tmk_task_owner(task, MAX(period.from,
					       tmk_minus(period.until, 1))) :
		      TMK_NOBODY;
}

/*
 * The first moment after @time at which the filter starts or stops passing @task, or
 * else @until.
 */
static u64 next_change(const struct tmk_filter *filter,
		       const struct tmk_task *task, u64 time, u64 until)
{
	const struct tmk_identity *end;
	struct tmk_owner owner;
	bool is_wanted;

	if (!task)
		return until;
	end = task->identities + task->identity_count;
	owner = tmk_task_owner(task, time);
	is_wanted = tmk_filter_wants_owner(filter, owner);
	while (++owner.identity < end && owner.identity->since < until)
		if (tmk_filter_wants_owner(filter, owner) != is_wanted)
			return owner.identity->since;
	return until;
}

/*
 * Finds the first slice of @rest, and takes that off it. Something that lasts no time
 * is a slice too. Returns false if there is none.
 */
static bool next_slice(const struct tmk_filter *filter,
		       const struct tmk_task *task, struct tmk_period *rest,
		       struct tmk_period *slice)
{
	while (rest->from <= rest->until) {
		*slice = *rest;
		if (!tmk_filter_first_period(filter, slice))
			return false;
		slice->until =
			next_change(filter, task, slice->from, slice->until);
		rest->from = slice->until + (slice->until == rest->until);
		if (tmk_filter_wants_owner(filter, owner_in(task, *slice)))
			return true;
	}
	return false;
}

static void tell(const struct tmk_slicer *slicer, struct tmk_stretch *stretch,
		 struct tmk_period irqs_lost)
{
	stretch->owner =
		owner_in(stretch->task,
			 (struct tmk_period){ stretch->begin, stretch->end });
	stretch->misses_irqs = irqs_lost.until > stretch->begin &&
			       irqs_lost.from < stretch->end;
	slicer->listener->stretch(slicer->listener->data, stretch);
}

void tmk_slice_stretch(const struct tmk_slicer *slicer,
		       struct tmk_stretch *stretch, struct tmk_period irqs_lost)
{
	struct tmk_period rest = { stretch->begin, stretch->end }, period;
	const struct tmk_filter *filter = slicer->filter;

	stretch->has_begin = true;
	stretch->has_end = true;
	if (tmk_filter_is_empty(filter)) {
		tell(slicer, stretch, irqs_lost);
		return;
	}
	while (tmk_filter_wants_cpu(filter, stretch->home_cpu) &&
	       next_slice(filter, stretch->task, &rest, &period)) {
		struct tmk_stretch slice = *stretch;

		slice.begin = period.from;
		slice.end = period.until;
		slice.has_begin = period.from == stretch->begin;
		slice.has_end = period.until == stretch->end;
		slice.is_last &= slice.has_end;
		tell(slicer, &slice, irqs_lost);
	}
}

void tmk_slice_interrupt(const struct tmk_slicer *slicer,
			 struct tmk_interrupt interrupt)
{
	struct tmk_period rest = { interrupt.begin, interrupt.end }, period;

	while (tmk_filter_wants_cpu(slicer->filter, interrupt.cpu) &&
	       next_slice(slicer->filter, interrupt.task, &rest, &period)) {
		interrupt.owner = owner_in(interrupt.task, period);
		interrupt.begin = period.from;
		interrupt.end = period.until;
		slicer->listener->interrupt(slicer->listener->data, &interrupt);
	}
}
