// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/evidence.h"

#include "sched/cursor.h"
#include "sched/history.h"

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

void tmk_evidence_deinit(struct tmk_evidence_base *base)
{
	tmk_rule_deinit(&base->rule);
	g_clear_pointer(&base->roles, tmk_roles_destroy);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		tmk_timeline_deinit(&base->timelines[origin]);
	tmk_tasks_deinit(&base->tasks);
}

void tmk_evidence_walk_runs(const struct tmk_evidence_base *base, int cpu,
			    tmk_run_fn fn, void *data)
{
	const struct tmk_timeline *timeline =
		&base->timelines[tmk_origin_for(base, cpu)];
	struct tmk_timeline_cursor cursor;

	if (!tmk_timeline_of(timeline, cpu))
		return;

	cursor = tmk_timeline_cursor(timeline, cpu,
				     tmk_timeline_cache_create(1));
	for (u32 i = 0; i + 1 < cursor.cpu->count; i++) {
		struct tmk_run_interval interval = tmk_timeline_at(&cursor, i);
		struct tmk_run_interval next = tmk_timeline_at(&cursor, i + 1);
		struct tmk_run run = {
			.task = interval.task,
			.cpu = cpu,
			.begin = tmk_switch_time(interval),
			.end = tmk_switch_time(next),
			.begins_with_switch =
				i && !(interval.flags & TMK_RUN_NO_SWITCH),
			.was_preempted = !(next.flags >> TMK_RUN_STATE_SHIFT) &&
					 timeline->sideband->hook.tells_states,
		};

		fn(data, &run);
	}
	tmk_timeline_cache_destroy(cursor.cache);
}

bool tmk_evidence_tell_history(const struct tmk_evidence_base *base,
			       const struct tmk_listener *listener)
{
	const struct tmk_timeline *timeline =
		&base->timelines[TMK_FROM_MARKERS];

	if (!timeline->cpus->len)
		timeline = &base->timelines[TMK_FROM_PERF];
	tmk_tell_history(timeline, listener);
	return timeline->cpus->len;
}
