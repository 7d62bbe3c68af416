/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which of a CPU's run intervals an event can lie in, by its time, its address
 * and its link to a neighbour.
 *
 * Time holds if the event has bounds on the timeline's clock. They are widened by
 * the error of the timeline's stamps. A missing record shows as an interval with
 * no task, which any event may be in.
 *
 * An address holds if the operation retired, in kernel code that the address
 * rule knows. Any other code is ruled out of a bracket only if the rule knows
 * the whole path, and the bracket has both stamps and was not disturbed.
 *
 * A link holds if the decoder followed the code between the two events, and
 * every switch in that time has an interval.
 */
#ifndef TMK_ATTRIB_RANGE_H
#define TMK_ATTRIB_RANGE_H

#include "attrib/candidates.h"
#include "sched/cursor.h"
#include "switchmap/rule.h"

/* What ruled out the last of the other intervals. */
enum tmk_reason {
	TMK_REASON_TIME,
	TMK_REASON_ADDRESS,
	TMK_REASON_FLOW
};

/* Indexes of intervals. Those between the two may be possible as well. */
struct tmk_candidate_range {
	u32 first;
	u32 last;
	u8 reason;
	u8 link; /* to the event before, as far as it held */
	bool is_timed; /* its time touches no other interval */
};

/* What is known of the switches on one CPU. */
struct tmk_cpu_evidence {
	struct tmk_timeline_cursor cursor;
	u32 count; /* of intervals, without the sentinel */
	u32 recent; /* where the last event lay, and the next is tried first */
	u64 tick; /* these two are as in struct tmk_timeline */
	u64 error;
	const struct tmk_rule *rule;
	bool knows_arrival;
	bool only_listed; /* pass over TMK_RUN_UNLISTED */
};

static inline struct tmk_run_interval
tmk_interval(const struct tmk_cpu_evidence *cpu, u32 index)
{
	return tmk_timeline_at(&cpu->cursor, index);
}

/* The last interval whose bracket has begun at @time. */
u32 tmk_cpu_last_begun(const struct tmk_cpu_evidence *cpu, u64 time);

/* By the event's own time and address. */
struct tmk_candidate_range tmk_range_find(struct tmk_cpu_evidence *cpu,
					  const struct tmk_event *event);

/* Whether, at the time of @event, any task but the idle one can be outside a switch. */
bool tmk_cpu_admits_user_code(struct tmk_cpu_evidence *cpu,
			      const struct tmk_event *event);

/* User code that really ran, which the idle task cannot have done. */
static inline bool tmk_is_user_code(const struct tmk_event *event)
{
	return event->mode == TMK_MODE_USER &&
	       (event->has & (TMK_HAS_IP | TMK_IS_SPECULATIVE)) == TMK_HAS_IP;
}

/* Returns false, and changes nothing, if no interval would be left. */
bool tmk_range_narrow(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range *range, u32 first, u32 last,
		      enum tmk_reason reason);

/*
 * These narrow @range by the event before or after it. They return false, and
 * leave it alone, if the link contradicts what time says.
 */
bool tmk_range_follow(const struct tmk_cpu_evidence *cpu,
		      struct tmk_candidate_range *range,
		      const struct tmk_candidate_range *before);
bool tmk_range_precede(const struct tmk_cpu_evidence *cpu,
		       struct tmk_candidate_range *range,
		       const struct tmk_candidate_range *after);

/* The interval in which @time most likely lies. */
u32 tmk_range_guess(const struct tmk_cpu_evidence *cpu,
		    struct tmk_candidate_range range, u64 time);

static inline bool tmk_cpu_skips(const struct tmk_cpu_evidence *cpu, u32 index)
{
	return tmk_interval(cpu, index).flags &
	       (TMK_RUN_UNTRACED | (cpu->only_listed ? TMK_RUN_UNLISTED : 0));
}

u8 tmk_event_zones(const struct tmk_rule *rule, const struct tmk_event *event);

#endif /* TMK_ATTRIB_RANGE_H */
