/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread to which the counts between two reads belong. That is the thread
 * that ran at the second read, if the group follows it alone, or if the group's
 * own count of switches or a timeline shows that no other ran in between.
 */
#ifndef TMK_ATTRIB_DIFFERENCE_H
#define TMK_ATTRIB_DIFFERENCE_H

#include "attrib/decide.h"
#include "attrib/evidence.h"
#include "sched/cursor.h"

struct tmk_counter_owners {
	const struct tmk_evidence_base *evidence;
	struct tmk_timeline_cache *cache;
	GArray *leads; /* u64: from each read to the stamp after its switch */
};

void tmk_counter_owners_init(struct tmk_counter_owners *owners,
			     const struct tmk_evidence_base *evidence);
void tmk_counter_owners_deinit(struct tmk_counter_owners *owners);

/* Gives @row, whose event is a difference, an owner or a cause. */
void tmk_attribute_difference(struct tmk_counter_owners *owners,
			      struct tmk_row *row);

#endif /* TMK_ATTRIB_DIFFERENCE_H */
