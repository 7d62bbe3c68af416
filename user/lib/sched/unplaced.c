// SPDX-License-Identifier: GPL-2.0-only
#include "sched/unplaced.h"

#include "capture/log_reader.h"

struct walk {
	const struct tmk_timeline *timeline;
	tmk_step_fn fn;
	void *data;
	const bool *stops;
};

bool tmk_has_unplaced_steps(const struct tmk_sideband *sideband)
{
	return sideband->has_switch_records && sideband->records_follow_tasks &&
	       tmk_switch_log_of(&sideband->unplaced_switches, 0);
}

static void add_gap(const struct walk *walk, u64 time, enum tmk_gap gap)
{
	walk->fn(walk->data, &(struct tmk_step){ .time = time,
						 .cpu = TMK_NO_CPU,
						 .kind = TMK_STEP_GAP,
						 .gap = gap });
}

static void take_event(const struct walk *walk,
		       const struct tmk_sched_event *event)
{
	const struct tmk_timeline *timeline = walk->timeline;
	bool arrives = event->kind == TMK_SCHED_TASK_IN;
	struct tmk_step step = {
		.time = event->begin,
		.task = tmk_tasks_find(timeline->tasks,
				       arrives ? event->next : event->prev,
				       event->begin),
		.cpu = TMK_NO_CPU,
		.kind = arrives ? TMK_STEP_ARRIVE : TMK_STEP_LEAVE,
	};

	if (!step.task || step.time < timeline->sideband->perf_lost_until)
		return;
	if (arrives)
		step.is_switch = true;
	else if (event->kind == TMK_SCHED_EXIT)
		step.leave.departure = TMK_LEFT_DEAD;
	else if (event->kind != TMK_SCHED_TASK_OUT)
		return;
	else if (timeline->tells_states)
		step.leave.departure = event->flags & TMK_SCHED_PREV_SLEEPS ?
					       TMK_LEFT_SLEEPING :
					       TMK_LEFT_RUNNABLE;
	walk->fn(walk->data, &step);
}

/* For each page, the earliest time in the pages after it. */
static u64 *find_horizons(const GArray *pages)
{
	u64 *horizons = g_new(u64, pages->len), earliest = TMK_TIME_MAX;

	for (size_t i = pages->len; i--;) {
		horizons[i] = earliest;
		earliest = MIN(
			earliest,
			g_array_index(pages, struct tmk_log_page, i).earliest);
	}
	return horizons;
}

/* perf writes one CPU's ring after another, so events wait until none can be earlier. */
static void walk_pages(const struct walk *walk)
{
	const struct tmk_switch_log *log =
		&walk->timeline->sideband->unplaced_switches;
	const GArray *pages = tmk_switch_log_of(log, 0)->pages;
	g_autoptr(GArray) waiting = tmk_array_new(struct tmk_sched_event);
	g_autoptr(GArray) page = tmk_array_new(struct tmk_sched_event);
	g_autofree u64 *horizons = find_horizons(pages);
	const struct tmk_sched_event *event;
	size_t left = 0, ready;
	struct tmk_error err;

	for (size_t i = 0; i < pages->len && !*walk->stops; i++) {
		if (tmk_switch_log_read(log, 0, i, page, &err))
			tmk_note_failure(walk->timeline->notes, "%s",
					 err.message);
		g_array_append_vals(waiting, page->data, page->len);
		/*
		 * Sorting only when the waiting events have doubled keeps the cost
		 * near linear.
		 */
		if (waiting->len < 2 * left && i + 1 < pages->len)
			continue;
		tmk_array_sort(waiting);
		ready = 0;
		tmk_array_for_each(event, waiting) {
			if (event->begin > horizons[i])
				break;
			take_event(walk, event);
			ready++;
		}
		left = g_array_remove_range(waiting, 0, ready)->len;
	}
}

/* perf does not tell when a loss began, so all before the end of the last one is lost. */
void tmk_walk_unplaced_steps(const struct tmk_timeline *timeline,
			     tmk_step_fn fn, void *data, const bool *stops)
{
	u64 lost_until = timeline->sideband->perf_lost_until;
	struct walk walk = { timeline, fn, data, stops };

	if (lost_until)
		add_gap(&walk, timeline->evidence.from, TMK_GAP_LOST);
	add_gap(&walk,
		CLAMP(lost_until, timeline->evidence.from,
		      timeline->evidence.until),
		TMK_GAP_UNNAMED);
	walk_pages(&walk);
	add_gap(&walk, timeline->evidence.until, TMK_GAP_UNRECORDED);
}
