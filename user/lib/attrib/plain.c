// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/plain.h"

/* One slice, with its times as an event's bounds are to be compared with them. */
struct turn {
	const struct tmk_task *task;
	/* Only this slice is possible strictly between these. */
	u64 surely_after;
	u64 surely_before;
	/* It is impossible outside these. */
	u64 possibly_from;
	u64 possibly_until;
	bool ends_in_switch; /* so that flow would show its end */
};

static bool load_turn(const struct tmk_track *track, u32 index,
		      struct turn *turn)
{
	const struct tmk_slice *slice = &track->slices[index],
			       *next = slice + 1;
	u64 early = track->tick - 1 + track->rounding;

	if (index >= track->count || !slice->task)
		return false;
	*turn = (struct turn){
		.task = slice->task,
		.surely_after = tmk_plus(slice->end, early),
		.surely_before = tmk_minus(next->begin, track->rounding),
		.possibly_from = slice->begin,
		.possibly_until = next->end,
		.ends_in_switch = !(next->flags & TMK_SLICE_NO_SWITCH),
	};

	return true;
}

static bool is_timed(const struct turn *turn, const struct tmk_event *event)
{
	return event->earliest > turn->surely_after &&
	       event->latest < turn->surely_before;
}

bool tmk_judge_is_timed(const struct tmk_judge *judge,
			const struct tmk_event *event)
{
	const struct tmk_track *track = &judge->track;
	struct turn turn;

	return event->has & TMK_HAS_BOUNDS &&
	       load_turn(track, tmk_track_last_begun(track, event->latest),
			 &turn) &&
	       is_timed(&turn, event);
}

size_t tmk_judge_plain(struct tmk_judge *judge, struct tmk_event *events,
		       size_t count)
{
	enum tmk_evidence by_time = tmk_judge_evidence(judge, TMK_REASON_TIME);
	enum tmk_evidence by_flow = tmk_judge_evidence(judge, TMK_REASON_FLOW);
	struct tmk_event *e = events;
	struct tmk_owner owner;
	struct turn turn;
	bool renamed;

	if (judge->carried.first != judge->carried.last ||
	    !load_turn(&judge->track, judge->carried.first, &turn))
		return 0;
	owner = tmk_task_owner(turn.task, 0);
	renamed = turn.task->identities->len > 1;
	for (; e < events + count; e++) {
		bool timed = is_timed(&turn, e);
		u32 has = e->has;

		if ((has & (TMK_IS_ONLY_CYCLES | TMK_HAS_BOUNDS)) !=
			    TMK_HAS_BOUNDS ||
		    e->link == TMK_LINK_SWITCH ||
		    (has & TMK_HAS_CONTEXT && e->context != owner.tid))
			break;
		if (!timed &&
		    (e->link != TMK_LINK_SAME ||
		     e->latest < turn.possibly_from ||
		     e->earliest > turn.possibly_until || !turn.ends_in_switch))
			break;
		e->has = has & ~(TMK_IS_CONTEXT_AHEAD | TMK_IS_CONTESTED);
		e->owner = renamed ? tmk_task_owner(turn.task,
						    tmk_event_moment(e)) :
				     owner;
		e->other_tid = TMK_NO_ID;
		e->confidence = TMK_EXACT;
		e->evidence = has & TMK_HAS_CONTEXT ? TMK_BY_CONTEXT :
			      timed		    ? by_time :
						      by_flow;
	}
	return e - events;
}
