/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread to which the counts between two reads belong. That is the thread
 * that ran at the second read, if the group follows it alone, or if the group's
 * own count of switches or a timeline shows that no other ran in between.
 */
#ifndef TMK_COUNTERS_OWNER_H
#define TMK_COUNTERS_OWNER_H

#include "attrib/decide.h"
#include "attrib/evidence.h"
#include "counters/differences.h"
#include "sched/cursor.h"

struct tmk_counter_owners {
	const struct tmk_evidence_base *evidence;
	struct tmk_timeline_cache *cache;
	GArray *leads; /* u64: from each read to the stamp after its switch */
	bool read_at_switch;
	bool may_hide_gap;
};

void tmk_counter_owners_init(struct tmk_counter_owners *owners,
			     const struct tmk_evidence_base *evidence);
void tmk_counter_owners_deinit(struct tmk_counter_owners *owners);

/* Leaves @difference with its task, or with a cause and no task. */
struct tmk_attribution
tmk_counter_find_owner(struct tmk_counter_owners *owners,
		       struct tmk_difference *difference);

void tmk_counter_explain_owners(struct tmk_counter_owners *owners,
				struct tmk_notes *notes);

#endif /* TMK_COUNTERS_OWNER_H */
