// SPDX-License-Identifier: GPL-2.0-only
#include "sched/merge.h"

/* One CPU's intervals, or its activity, a page at a time. */
struct source {
	struct tmk_step step;
	GArray *page;
	u32 next_page;
	u32 at;
};

struct entry {
	u64 time;
	size_t source;
};

struct merge {
	const struct tmk_timeline *timeline;
	struct source *sources;
	/* A tournament: each entry holds the earlier of the two below it. */
	struct entry *tree;
	size_t leaves;
};

static void next_activity(const struct tmk_timeline *timeline, struct source *s)
{
	const struct tmk_switch_log *log = &timeline->sideband->activity;
	const struct tmk_cpu_log *of_cpu = tmk_switch_log_of(log, s->step.cpu);
	struct tmk_error err;

	for (s->at++; s->at >= s->page->len; s->at = 0) {
		if (!of_cpu || s->next_page == of_cpu->pages->len ||
		    timeline->origin != TMK_FROM_MARKERS) {
			s->step.time = TMK_TIME_MAX;
			return;
		}
		if (tmk_switch_log_read(log, s->step.cpu, s->next_page++,
					s->page, &err))
			tmk_note_failure(timeline->notes, "%s", err.message);
	}
	s->step.activity =
		&g_array_index(s->page, struct tmk_sched_event, s->at);
	s->step.time = MAX(s->step.time, s->step.activity->begin);
}

/* Between perf's two records neither task runs code of its own. */
static u64 stop_time(const struct tmk_timeline *timeline,
		     struct tmk_run_interval interval)
{
	return timeline->origin == TMK_FROM_PERF &&
			       !(interval.flags & TMK_RUN_OPEN_BEGIN) ?
		       interval.begin :
		       tmk_switch_time(interval);
}

static void next_switch(const struct tmk_timeline *timeline, struct source *s)
{
	const struct tmk_cpu_timeline *cpu =
		tmk_timeline_of(timeline, s->step.cpu);
	struct tmk_step *step = &s->step;

	if (step->kind == TMK_STEP_STOP) {
		step->kind = TMK_STEP_START;
		step->time = MAX(step->time, tmk_switch_time(step->interval));
		return;
	}
	for (s->at++; s->at >= s->page->len; s->at = 0) {
		if (!cpu || s->next_page == cpu->pages->len) {
			step->time = TMK_TIME_MAX;
			return;
		}
		tmk_timeline_build(timeline, cpu, s->next_page++, s->page);
	}
	step->kind = TMK_STEP_STOP;
	step->interval = g_array_index(s->page, struct tmk_run_interval, s->at);
	step->time = MAX(step->time, stop_time(timeline, step->interval));
	step->is_edge = false;
	if (!step->interval.task) {
		u64 index = g_array_index(cpu->pages, struct tmk_timeline_page,
					  s->next_page - 1)
				    .base +
			    s->at;

		/* The markers' end, the end of what was read, and the sentinel. */
		step->is_edge =
			!index ||
			index + 2 + (timeline->origin == TMK_FROM_MARKERS) >=
				cpu->count;
	}
}

static inline void advance(struct merge *m, size_t index)
{
	struct source *s = &m->sources[index];
	struct entry best;

	if (s->step.kind == TMK_STEP_ACTIVITY)
		next_activity(m->timeline, s);
	else
		next_switch(m->timeline, s);
	best = (struct entry){ s->step.time, index };
	/* What has just had its turn is the earliest, so it wins again if its time is the same. */
	if (m->tree[1].source == index && m->tree[1].time == best.time)
		return;
	for (size_t at = m->leaves + index; at; at /= 2) {
		struct entry other = m->tree[at ^ 1];

		m->tree[at] = best;
		/* Activity comes first, since a sleep may have the stamp of its switch. */
		if (other.time < best.time ||
		    (other.time == best.time && other.source > best.source))
			best.source = other.source;
		best.time = MIN(other.time, best.time);
	}
}

void tmk_merge_steps(const struct tmk_timeline *timeline, tmk_step_fn fn,
		     void *data)
{
	size_t cpus = timeline->cpus->len;
	size_t count = timeline->sideband->activity.cpus->len ? 2 * cpus : cpus;
	g_autofree struct source *sources = g_new0(struct source, count);
	size_t leaves = BIT(g_bit_storage(count));
	g_autofree struct entry *tree = g_new(struct entry, 2 * leaves);
	struct merge m = { timeline, sources, tree, leaves };

	memset(tree, 0xff, 2 * leaves * sizeof(*tree));
	for (size_t i = 0; i < count; i++) {
		sources[i].step.cpu = (int)(i % cpus);
		sources[i].step.kind = i < cpus ? TMK_STEP_START :
						  TMK_STEP_ACTIVITY;
		sources[i].page =
			i < cpus ? tmk_array_new(struct tmk_run_interval) :
				   tmk_array_new(struct tmk_sched_event);
		advance(&m, i);
	}
	while (tree[1].time != TMK_TIME_MAX) {
		fn(data, &sources[tree[1].source].step);
		advance(&m, tree[1].source);
	}
	for (size_t i = 0; i < count; i++)
		g_array_unref(sources[i].page);
}
