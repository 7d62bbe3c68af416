// SPDX-License-Identifier: GPL-2.0-only
#define TMK_DECIDES
#include "attrib/decide.h"

static struct tmk_attribution decide(const struct tmk_candidates *set)
{
	bool is_exact = tmk_is_single(set) && !set->contested;

	if (!tmk_names_any(set))
		return (struct tmk_attribution){
			.owner = TMK_NOBODY,
			.other_tid = TMK_NO_ID,
			.private_confidence = TMK_UNKNOWN,
			.evidence = TMK_BY_NOTHING,
		};
	return (struct tmk_attribution){
		.owner = set->members[0],
		.other_tid = set->count > 1 ? set->members[1].tid : TMK_NO_ID,
		.private_confidence = is_exact ? TMK_EXACT : TMK_AMBIGUOUS,
		.evidence = set->evidence,
		.context_ahead = set->context_ahead,
		.contested = set->contested,
	};
}

void tmk_decide(const struct tmk_candidates *set, struct tmk_row *row)
{
	row->private_who = decide(set);
}

void tmk_decide_only(struct tmk_owner owner, enum tmk_evidence evidence,
		     struct tmk_row *rows, size_t count)
{
	struct tmk_attribution who;
	struct tmk_candidates set;

	tmk_candidates_init(&set, evidence);
	tmk_candidates_add(&set, owner);
	who = decide(&set);
	for (size_t i = 0; i < count; i++)
		rows[i].private_who = who;
}
