/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose a difference is. */
#ifndef TMK_COUNTERS_OWNER_H
#define TMK_COUNTERS_OWNER_H

#include "attrib/evidence.h"
#include "counters/differences.h"

struct tmk_counter_owners {
	const struct tmk_evidence_base *evidence;
	GArray *leads; /* u64: from each read to the stamp after its switch */
	bool read_at_switch;
	bool may_hide_gap;
};

/* Leaves @difference with its task, or with a cause and no task. */
enum tmk_confidence tmk_counter_find_owner(struct tmk_counter_owners *owners,
					   struct tmk_difference *difference);

void tmk_counter_explain_owners(struct tmk_counter_owners *owners,
				struct tmk_notes *notes);

#endif /* TMK_COUNTERS_OWNER_H */
