// SPDX-License-Identifier: GPL-2.0-only
/* The task that maps a file writes the record, into the ring of its CPU. */
#include "session/lost_maps.h"

#include "sched/cursor.h"

#define CACHED_PAGES 2

/* Adds a copy of @lost for each run in it, with no pid where the task is not known. */
static void add_runs(const struct tmk_timeline_cursor *cursor,
		     struct tmk_lost_maps lost, GArray *to)
{
	const struct tmk_period whole = lost.period;
	u64 error =
		cursor->timeline->tick + cursor->timeline->error + TMK_ROUNDING;
	u32 index =
		tmk_timeline_last_ended(cursor, tmk_minus(whole.from, error));
	u32 last =
		tmk_timeline_last_begun(cursor, tmk_plus(whole.until, error));

	for (; index <= last; index++) {
		struct tmk_run_interval run = tmk_timeline_at(cursor, index);
		struct tmk_run_interval next =
			tmk_timeline_at(cursor, index + 1);

		lost.pid = run.task && !(next.flags & TMK_RUN_UNSEEN_END) ?
				   run.task->ids.pid :
				   TMK_NO_ID;
		lost.period.from = MAX(whole.from, tmk_minus(run.begin, error));
		lost.period.until = MIN(whole.until, tmk_plus(next.end, error));
		g_array_append_val(to, lost);
	}
}

void tmk_narrow_lost_maps(struct tmk_session *session)
{
	const struct tmk_capture *capture = session->capture;
	GArray *all = capture->sideband.lost_maps;
	g_autoptr(GArray) before = g_array_copy(all);
	struct tmk_timeline_cache *cache =
		tmk_timeline_cache_create(CACHED_PAGES);
	struct tmk_lost_maps *lost;

	g_array_set_size(all, 0);
	tmk_array_for_each(lost, before) {
		struct tmk_timeline_cursor cursor = tmk_timeline_cursor(
			&session->evidence.timelines[TMK_FROM_MARKERS],
			lost->cpu, cache);

		if (capture->sideband.perf_times_unusable)
			lost->period = (struct tmk_period){ 0, TMK_TIME_MAX };
		if (cursor.cpu && lost->pid == TMK_NO_ID &&
		    lost->period.until != TMK_TIME_MAX &&
		    !capture->perf->is_in_namespace)
			add_runs(&cursor, *lost, all);
		else
			g_array_append_val(all, *lost);
	}
	tmk_timeline_cache_destroy(cache);
}
