/* SPDX-License-Identifier: GPL-2.0-only */
/* All that attribution knows. Once built it is only read, by any thread. */
#ifndef TMK_ATTRIB_EVIDENCE_H
#define TMK_ATTRIB_EVIDENCE_H

#include "attrib/roles.h"
#include "model/recording.h"
#include "sched/timeline.h"
#include "switchmap/rule.h"

struct tmk_evidence_base {
	struct tmk_tasks tasks;
	struct tmk_timeline timelines[TMK_ORIGINS];
	/* Whose brackets are used. The other timeline stands in for its gaps. */
	enum tmk_origin preferred;
	struct tmk_rule rule;
	struct tmk_roles *roles; /* NULL unless handlers are wanted */
	const struct tmk_task *sole_traced; /* may be NULL */
};

static inline enum tmk_origin tmk_fallback(const struct tmk_evidence_base *base)
{
	return base->preferred == TMK_FROM_PERF ? TMK_FROM_MARKERS :
						  TMK_FROM_PERF;
}

/* The preferred timeline, or the other if that has nothing of @cpu. */
static inline enum tmk_origin
tmk_origin_for(const struct tmk_evidence_base *base, int cpu)
{
	return tmk_timeline_of(&base->timelines[base->preferred], cpu) ?
		       base->preferred :
		       tmk_fallback(base);
}

/* All but the rule, which is off while it is zero: see tmk_rule_init(). */
void tmk_evidence_init(struct tmk_evidence_base *base,
		       const struct tmk_sideband *sideband, size_t threads,
		       struct tmk_notes *notes);
void tmk_evidence_deinit(struct tmk_evidence_base *base);

/* Calls @fn for each run on @cpu, by tmk_origin_for(). */
void tmk_evidence_walk_runs(const struct tmk_evidence_base *base, int cpu,
			    tmk_run_fn fn, void *data);

/* By the markers, or else by perf's records. Returns false if there are neither. */
bool tmk_evidence_tell_history(const struct tmk_evidence_base *base,
			       const struct tmk_listener *listener);

#endif /* TMK_ATTRIB_EVIDENCE_H */
