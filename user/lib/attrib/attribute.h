/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the owner of each event, from all kinds of evidence. Does no I/O. */
#ifndef TMK_ATTRIB_ATTRIBUTE_H
#define TMK_ATTRIB_ATTRIBUTE_H

#include "attrib/context.h"
#include "attrib/fast_path.h"

struct tmk_attributor {
	const struct tmk_evidence_base *base;
	bool wants_methods; /* fill in @by_method */
	bool avoids_fast_path; /* to test it against the other */
	/* If not NULL, gets the whole set of the last event. */
	struct tmk_candidates *all_candidates;
	u32 buffer_tid;
	struct tmk_matcher matchers[TMK_ORIGINS];
	int cpu;
	struct tmk_context_history history;
};

void tmk_attributor_init(struct tmk_attributor *attributor,
			 const struct tmk_evidence_base *base);
void tmk_attributor_deinit(struct tmk_attributor *attributor);

/* Forgets earlier events. @buffer_tid is as in struct tmk_stream. */
void tmk_attributor_restart(struct tmk_attributor *attributor, u32 buffer_tid);

/*
 * Fills a row for each event. The events are in the order of the trace, from
 * one source and, unless they are SAMPLE records, from one CPU. Later events
 * help to place earlier ones only if they come in the same call.
 */
void tmk_attribute(struct tmk_attributor *attributor,
		   const struct tmk_event *events, size_t count,
		   struct tmk_row *rows);

/* Makes @set all candidates that @event would have if it came next. */
void tmk_attributor_peek(const struct tmk_attributor *attributor,
			 const struct tmk_event *event,
			 struct tmk_candidates *set);

/*
 * Whether events that follow @last, the latest row, in its mode and with no switch
 * would get its owner at any address, and tell nothing of other events. That holds
 * within its bounds, and for later bounds up to @until.
 */
bool tmk_attributor_holds(const struct tmk_attributor *attributor,
			  const struct tmk_row *last, u64 *until);

/*
 * Finds the run of the last event, which was at @time. Samples in that tell nothing
 * new of others. Returns false if its task is idle or in doubt.
 */
bool tmk_attributor_sure_run(const struct tmk_attributor *attributor, u64 time,
			     struct tmk_sure_run *run);

/* Whether time alone places @event, so that later events cannot help earlier ones. */
bool tmk_attributor_may_pause(const struct tmk_attributor *attributor,
			      const struct tmk_event *event);

#endif /* TMK_ATTRIB_ATTRIBUTE_H */
