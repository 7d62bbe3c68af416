/* SPDX-License-Identifier: GPL-2.0-only */
/* All that attribution knows. Once built it is only read, by any thread. */
#ifndef TMK_ATTRIB_EVIDENCE_H
#define TMK_ATTRIB_EVIDENCE_H

#include "attrib/roles.h"
#include "sched/timeline.h"
#include "switchmap/rule.h"

struct tmk_evidence_base {
	struct tmk_tasks tasks;
	struct tmk_timeline timelines[TMK_ORIGINS];
	/* Whose brackets are used. The other timeline stands in for its gaps. */
	enum tmk_origin preferred;
	struct tmk_rule rule;
	struct tmk_roles *roles; /* NULL unless handlers are wanted */
	/* For those: tmk_states_index() of each CPU, or NULL without records of interrupts. */
	GPtrArray *state_places;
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

/* Prepares for finding the handler of each row. */
void tmk_evidence_find_handlers(struct tmk_evidence_base *base,
				const struct tmk_kernel *kernel,
				size_t threads);
/* Frees only those, and the rule. */
void tmk_evidence_forget_kernel(struct tmk_evidence_base *base);

/* Markers tell more of a thread's history than perf's records do. */
static inline const struct tmk_timeline *
tmk_history_timeline(const struct tmk_evidence_base *base)
{
	const struct tmk_timeline *markers = &base->timelines[TMK_FROM_MARKERS];

	return markers->cpus->len ? markers : &base->timelines[TMK_FROM_PERF];
}

#endif /* TMK_ATTRIB_EVIDENCE_H */
