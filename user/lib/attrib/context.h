/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Context packets. They name the running thread, except that the kernel writes
 * CONTEXTIDR a little before it changes current.
 */
#ifndef TMK_ATTRIB_CONTEXT_H
#define TMK_ATTRIB_CONTEXT_H

#include "attrib/verdict.h"

/* The changes of context that one CPU's trace has shown so far. */
struct tmk_context_history {
	u32 context;
	u32 previous; /* TMK_NO_ID if the trace has not shown it */
	bool is_recent; /* the switch may be yet to happen */
	u64 changed;
	u32 events_since;
};

#define TMK_NO_CONTEXT_HISTORY \
	((struct tmk_context_history){ .context = TMK_NO_ID })

struct tmk_owner tmk_context_owner(const struct tmk_tasks *tasks, u32 context,
				   u64 time);

/*
 * Weighs the context of @event against the answer that it has from @judge,
 * which is NULL if there is none, and leaves the final one.
 */
void tmk_context_apply(const struct tmk_evidence_base *base,
		       struct tmk_context_history *history,
		       const struct tmk_judge *judge,
		       const struct tmk_verdict *verdict,
		       struct tmk_event *event);

#endif /* TMK_ATTRIB_CONTEXT_H */
