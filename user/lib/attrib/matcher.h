/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Matches consecutive events of one CPU with one timeline. Each event first gets a
 * range of intervals by itself, and then its neighbours narrow that.
 */
#ifndef TMK_ATTRIB_MATCHER_H
#define TMK_ATTRIB_MATCHER_H

#include "attrib/decide.h"
#include "attrib/evidence.h"
#include "attrib/range.h"

struct tmk_match {
	struct tmk_candidate_range range;
	/* The part of @range that is left if the trace is in order of execution. */
	struct tmk_candidate_range likely;
};

/* The tasks of a range of intervals. Many events in a row can have one long range. */
struct tmk_range_tasks {
	const struct tmk_cpu_timeline *timeline;
	u32 first;
	u32 last;
	bool only_listed;
	u32 count;
	/* NULL is any task. One more than a set can list makes that set open. */
	const struct tmk_task *tasks[TMK_MAX_CANDIDATES + 1];
};

struct tmk_matcher {
	enum tmk_origin origin;
	struct tmk_timeline_cache *cache;
	GArray *matches;
	struct tmk_range_tasks *listed;

	/* The next call goes on from the last event of the call before. */
	int selected; /* the CPU, or TMK_NO_CPU */
	struct tmk_cpu_evidence cpu;
	struct tmk_candidate_range carried;
	u64 resyncs; /* how often time contradicted a link */
};

void tmk_matcher_init(struct tmk_matcher *matcher, enum tmk_origin origin);
void tmk_matcher_deinit(struct tmk_matcher *matcher);

/* Returns false if the CPU of @event has no timeline. */
bool tmk_matcher_select(struct tmk_matcher *matcher,
			const struct tmk_evidence_base *base,
			const struct tmk_event *event);

/*
 * Returns a match for each event, valid until the next call. With @may_stop it
 * lowers @count, to end at the first event that time alone has placed: later
 * events can tell no more about those before it.
 */
const struct tmk_match *tmk_matcher_match(struct tmk_matcher *matcher,
					  const struct tmk_event *events,
					  size_t *count, bool may_stop);

/*
 * Makes @set the tasks of the intervals in @match, or any task if that is NULL.
 * Of a range with more than @reach intervals it lists only the two likeliest
 * tasks, and leaves the set open.
 */
void tmk_matcher_candidates(const struct tmk_matcher *matcher,
			    const struct tmk_match *match,
			    const struct tmk_event *event, u32 reach,
			    struct tmk_candidates *set);

static inline enum tmk_evidence
tmk_matcher_evidence(const struct tmk_matcher *matcher, enum tmk_reason reason)
{
	return (matcher->origin == TMK_FROM_MARKERS ? TMK_BY_MARKERS :
						      TMK_BY_RECORDS) +
	       reason;
}

#endif
