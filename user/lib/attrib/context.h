/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Context packets. They name the running thread, except that the kernel writes
 * CONTEXTIDR a little before it changes current, and that an exec changes a tid
 * but not the register. So a context holds for user code, and for kernel code
 * that cannot be in the last steps of a switch, unless an exec has moved its tid.
 */
#ifndef TMK_ATTRIB_CONTEXT_H
#define TMK_ATTRIB_CONTEXT_H

#include "attrib/matcher.h"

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

/*
 * Intersects @set with the tasks that the context of @event admits. If @set names
 * any task, it came from @match in the timeline of @matcher.
 */
void tmk_context_narrow(const struct tmk_evidence_base *base,
			struct tmk_context_history *history,
			const struct tmk_matcher *matcher,
			const struct tmk_match *match,
			const struct tmk_event *event,
			struct tmk_candidates *set);

#endif /* TMK_ATTRIB_CONTEXT_H */
