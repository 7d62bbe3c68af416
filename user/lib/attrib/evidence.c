// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/evidence.h"

void tmk_evidence_init(struct tmk_evidence_base *base,
		       struct tmk_sideband *sideband)
{
	tmk_tasks_init(&base->tasks, sideband);
	base->sole_traced = tmk_tasks_sole_traced(&base->tasks);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_timeline_init(&base->timelines[origin], origin, sideband,
				  &base->tasks);
}

void tmk_evidence_deinit(struct tmk_evidence_base *base)
{
	tmk_rule_deinit(&base->rule);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_timeline_deinit(&base->timelines[origin]);
	tmk_tasks_deinit(&base->tasks);
}
