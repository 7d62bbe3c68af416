// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/evidence.h"

#include "sched/states.h"
#include "util/parallel.h"

void tmk_evidence_init(struct tmk_evidence_base *base,
		       const struct tmk_sideband *sideband, size_t threads,
		       struct tmk_notes *notes)
{
	struct tmk_timeline *markers = &base->timelines[TMK_FROM_MARKERS];
	bool prefers_perf = tmk_prefers_switch_records(sideband);

	tmk_tasks_init(&base->tasks, sideband);
	base->sole_traced = tmk_tasks_sole_traced(&base->tasks);
	base->preferred = prefers_perf ? TMK_FROM_PERF : TMK_FROM_MARKERS;
	tmk_timeline_init(markers, TMK_FROM_MARKERS, NULL, sideband,
			  &base->tasks, threads, notes);
	tmk_timeline_init(&base->timelines[TMK_FROM_PERF], TMK_FROM_PERF,
			  prefers_perf ? markers : NULL, sideband, &base->tasks,
			  threads, notes);
}

void tmk_evidence_forget_kernel(struct tmk_evidence_base *base)
{
	tmk_rule_deinit(&base->rule);
	g_clear_pointer(&base->state_places, g_ptr_array_unref);
	g_clear_pointer(&base->roles, tmk_roles_destroy);
}

void tmk_evidence_deinit(struct tmk_evidence_base *base)
{
	tmk_evidence_forget_kernel(base);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_timeline_deinit(&base->timelines[origin]);
	tmk_tasks_deinit(&base->tasks);
}

static void index_states(void *data, size_t cpu)
{
	struct tmk_evidence_base *base = data;

	base->state_places->pdata[cpu] =
		tmk_states_index(tmk_history_timeline(base), (int)cpu);
}

void tmk_evidence_find_handlers(struct tmk_evidence_base *base,
				const struct tmk_kernel *kernel, size_t threads)
{
	const struct tmk_timeline *timeline = tmk_history_timeline(base);

	base->roles = tmk_roles_create(kernel, timeline->sideband->machine);
	if (!timeline->has_irqs)
		return;
	base->state_places = tmk_ptr_array_new(g_array_unref);
	g_ptr_array_set_size(base->state_places,
			     (int)tmk_timeline_cpu_limit(timeline));
	tmk_parallel(threads, base->state_places->len, index_states, base);
}
