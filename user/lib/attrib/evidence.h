/* SPDX-License-Identifier: GPL-2.0-only */
/* All that attribution knows. Once built it is only read, by any thread. */
#ifndef TMK_ATTRIB_EVIDENCE_H
#define TMK_ATTRIB_EVIDENCE_H

#include "model/recording.h"
#include "sched/timeline.h"
#include "switchmap/rule.h"

struct tmk_evidence_base {
	struct tmk_tasks tasks;
	struct tmk_timeline timelines[TMK_ORIGINS];
	struct tmk_rule rule;
	const struct tmk_task *sole_traced; /* may be NULL */
};

/* All but the rule, which is off while it is zero: see tmk_rule_init(). */
void tmk_evidence_init(struct tmk_evidence_base *base,
		       const struct tmk_sideband *sideband, size_t threads,
		       struct tmk_notes *notes);
void tmk_evidence_deinit(struct tmk_evidence_base *base);

/* Calls @fn for each run on @cpu, by the markers or else by perf's records. */
void tmk_evidence_for_each_run(const struct tmk_evidence_base *base, int cpu,
			       tmk_run_fn fn, void *data);

#endif /* TMK_ATTRIB_EVIDENCE_H */
