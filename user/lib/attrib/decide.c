// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/decide.h"

struct tmk_attribution tmk_decide(const struct tmk_candidates *set)
{
	if (!tmk_names_any(set))
		return (struct tmk_attribution){
			.owner = TMK_NOBODY,
			.other_tid = TMK_NO_ID,
			.confidence = TMK_UNKNOWN,
			.evidence = TMK_BY_NOTHING,
		};
	return (struct tmk_attribution){
		.owner = set->likely,
		.other_tid = set->rival,
		.confidence = tmk_is_single(set) ? TMK_EXACT : TMK_AMBIGUOUS,
		.evidence = set->evidence,
		.context_ahead = set->context_ahead,
		.contested = set->contested,
	};
}
