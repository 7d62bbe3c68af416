/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a CPU's slices an event can be in. */
#ifndef TMK_ATTRIB_TURNS_H
#define TMK_ATTRIB_TURNS_H

#include "attrib/rule.h"
#include "attrib/timeline.h"

/* What ruled out the last of the other slices. */
enum tmk_reason {
	TMK_REASON_TIME,
	TMK_REASON_ADDRESS,
	TMK_REASON_FLOW
};

/* Indexes of slices. Those between the two may be possible as well. */
struct tmk_turns {
	u32 first;
	u32 last;
	u8 reason;
	u8 link; /* to the event before, as far as it held */
};

/* One thread's place in one CPU's timeline. */
struct tmk_track {
	const struct tmk_slice *slices;
	u32 count; /* without the sentinel */
	u64 tick;
	u64 rounding;
	const struct tmk_rule *rule;
	bool ends_at_hook; /* the brackets are markers */
	bool knows_arrival;
	bool only_listed; /* pass over TMK_SLICE_UNLISTED */
	u32 cursor;
};

/* The last slice whose bracket has begun at @time. */
u32 tmk_track_last_begun(const struct tmk_track *track, u64 time);

/* By the event's own time and address. */
struct tmk_turns tmk_turns_find(struct tmk_track *track,
				const struct tmk_event *event);

/* Returns false, and changes nothing, if no slice would be left. */
bool tmk_turns_narrow(const struct tmk_track *track, struct tmk_turns *turns,
		      u32 first, u32 last, enum tmk_reason reason);

/*
 * These narrow @turns by the event before or after it. They return false, and
 * leave it alone, if the link contradicts what time says.
 */
bool tmk_turns_follow(const struct tmk_track *track, struct tmk_turns *turns,
		      const struct tmk_turns *before);
bool tmk_turns_precede(const struct tmk_track *track, struct tmk_turns *turns,
		       const struct tmk_turns *after);

/* The slice in which @time most likely lies. */
u32 tmk_turns_guess(const struct tmk_track *track, struct tmk_turns turns,
		    u64 time);

static inline bool tmk_track_skips(const struct tmk_track *track, u32 index)
{
	return track->slices[index].flags &
	       (TMK_SLICE_UNTRACED |
		(track->only_listed ? TMK_SLICE_UNLISTED : 0));
}

u8 tmk_event_zones(const struct tmk_rule *rule, const struct tmk_event *event);

#endif /* TMK_ATTRIB_TURNS_H */
