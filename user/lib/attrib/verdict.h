/* SPDX-License-Identifier: GPL-2.0-only */
/* What one timeline says of each of a run of events on one CPU. */
#ifndef TMK_ATTRIB_VERDICT_H
#define TMK_ATTRIB_VERDICT_H

#include "attrib/evidence.h"
#include "attrib/turns.h"

struct tmk_verdict {
	struct tmk_turns turns;
	struct tmk_turns likely; /* if the trace is in order of execution */
};

struct tmk_judge {
	enum tmk_origin origin;
	struct tmk_track track;
	GArray *verdicts;
	/* Where the previous run ended, which the next one may continue. */
	int cpu;
	struct tmk_turns carried;
	u64 slips; /* links that time contradicted */
};

void tmk_judge_init(struct tmk_judge *judge, enum tmk_origin origin);
void tmk_judge_deinit(struct tmk_judge *judge);

/* Returns false if the CPU of @event has no timeline. */
bool tmk_judge_select(struct tmk_judge *judge,
		      const struct tmk_evidence_base *base,
		      const struct tmk_event *event);

/*
 * Fills judge->verdicts. With @may_stop it lowers @count to end with the first
 * event that leaves nothing for later ones to settle.
 */
const struct tmk_verdict *tmk_judge_run(struct tmk_judge *judge,
					const struct tmk_event *events,
					size_t *count, bool may_stop);

struct tmk_finding {
	const struct tmk_task *task; /* either may be NULL */
	const struct tmk_task *other;
	enum tmk_confidence confidence;
	enum tmk_evidence evidence;
};

struct tmk_finding tmk_judge_doubt(const struct tmk_judge *judge,
				   const struct tmk_verdict *verdict,
				   const struct tmk_event *event);

static inline enum tmk_evidence
tmk_judge_evidence(const struct tmk_judge *judge, enum tmk_reason reason)
{
	return (judge->origin == TMK_FROM_MARKERS ? TMK_BY_MARKERS :
						    TMK_BY_RECORDS) +
	       reason;
}

static inline struct tmk_finding
tmk_judge_finding(const struct tmk_judge *judge,
		  const struct tmk_verdict *verdict,
		  const struct tmk_event *event)
{
	const struct tmk_turns *turns = &verdict->turns;
	const struct tmk_task *task = judge->track.slices[turns->first].task;

	if (turns->first != turns->last || !task)
		return tmk_judge_doubt(judge, verdict, event);
	return (struct tmk_finding){
		.task = task,
		.confidence = TMK_EXACT,
		.evidence = tmk_judge_evidence(judge, turns->reason),
	};
}

#endif /* TMK_ATTRIB_VERDICT_H */
