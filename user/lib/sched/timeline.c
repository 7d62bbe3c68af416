// SPDX-License-Identifier: GPL-2.0-only
#include "sched/timeline.h"

#include "capture/log_reader.h"
#include "sched/tick.h"
#include "util/parallel.h"

/* A bracket this many times the median may hide an NMI or firmware. */
#define STALL_FACTOR 4
/* The median is taken over at most this many brackets of each CPU. */
#define MEDIAN_SAMPLE 4096

struct indexer {
	struct tmk_timeline *timeline;
	GArray **brackets; /* by CPU: a sample of their lengths */
};

static const struct tmk_switch_log *log_of(const struct tmk_timeline *timeline)
{
	return &timeline->sideband->switches[timeline->origin];
}

/* Builds one page, and leaves in @page the state with which the next begins. */
static void advance(const struct tmk_timeline *timeline, int cpu,
		    struct tmk_timeline_page *page, GArray *intervals)
{
	g_autoptr(GArray) events = tmk_array_new(struct tmk_sched_event);
	const GArray *pages = tmk_switch_log_of(log_of(timeline), cpu)->pages;
	const struct tmk_log_page *all = (void *)pages->data;
	struct tmk_error err;
	bool is_last;

	if (tmk_switch_log_read(log_of(timeline), cpu, page->log_page, events,
				&err))
		tmk_note_failure(timeline->notes, "%s", err.message);
	is_last = ++page->log_page == pages->len;
	if (timeline->origin == TMK_FROM_MARKERS)
		tmk_marker_order_check(&page->order, events,
				       is_last ? 0 : all[page->log_page].first);

	g_array_set_size(intervals, 0);
	tmk_builder_add(&page->builder, events, intervals);
	if (is_last)
		tmk_builder_finish(&page->builder, intervals);
	page->base += intervals->len;
}

static bool is_stamped_twice(const struct tmk_run_interval *interval)
{
	return !(interval->flags &
		 (TMK_RUN_OPEN_BEGIN | TMK_RUN_OPEN_END | TMK_RUN_NO_SWITCH));
}

static void sample_brackets(const GArray *intervals, u64 base, u64 stride,
			    GArray *lengths)
{
	const struct tmk_run_interval *all = (void *)intervals->data;

	for (size_t i = 0; i < intervals->len; i++) {
		u64 length = all[i].end - all[i].begin;

		if (base + i && !((base + i - 1) % stride) &&
		    is_stamped_twice(&all[i]))
			g_array_append_val(lengths, length);
	}
}

static void index_cpu(void *data, size_t number)
{
	g_autoptr(GArray) intervals = tmk_array_new(struct tmk_run_interval);
	struct indexer *indexer = data;
	struct tmk_timeline *timeline = indexer->timeline;
	const struct tmk_cpu_log *log = log_of(timeline)->cpus->pdata[number];
	struct tmk_timeline_page next = {};
	struct tmk_cpu_timeline *cpu;
	u64 switches;

	indexer->brackets[number] = tmk_array_new(u64);
	if (!log)
		return;
	cpu = g_new(struct tmk_cpu_timeline, 1);
	cpu->cpu = (int)number;
	cpu->pages = tmk_array_new(struct tmk_timeline_page);

	timeline->cpus->pdata[number] = cpu;

	/* perf writes two records for each switch. */
	switches = log->events / (timeline->origin == TMK_FROM_PERF ? 2 : 1);
	tmk_builder_init(&next.builder, timeline, cpu->cpu);
	while (next.log_page < log->pages->len) {
		struct tmk_timeline_page page = next;

		advance(timeline, cpu->cpu, &next, intervals);
		if (!intervals->len)
			continue;
		page.first =
			g_array_index(intervals, struct tmk_run_interval, 0);
		g_array_append_val(cpu->pages, page);
		sample_brackets(intervals, page.base,
				switches / MEDIAN_SAMPLE + 1,
				indexer->brackets[number]);
	}
	cpu->count = next.base;
	cpu->repeated_until = next.order.repeated_until;
	tmk_marker_order_explain(&next.order, cpu->cpu, timeline->notes);
}

/* Frees the samples. */
static u64 median_bracket(GArray **samples, size_t count)
{
	g_autoptr(GArray) all = tmk_array_new(u64);

	for (size_t i = 0; i < count; i++) {
		g_array_append_vals(all, samples[i]->data, samples[i]->len);
		g_array_unref(samples[i]);
	}
	g_array_sort(all, tmk_compare_u64);
	return all->len ? g_array_index(all, u64, (all->len - 1) / 2) : 0;
}

static void destroy_cpu(struct tmk_cpu_timeline *cpu)
{
	if (!cpu)
		return;
	g_array_unref(cpu->pages);

	g_free(cpu);
}

/* Markers have records of their start and stop, and perf has only its first and last. */
static void find_reach(struct tmk_timeline *timeline)
{
	const struct tmk_sideband *sideband = timeline->sideband;

	timeline->activity = &sideband->activity[timeline->origin];
	if (timeline->origin == TMK_FROM_MARKERS) {
		timeline->evidence.until = TMK_TIME_MAX;
		timeline->tells_states = sideband->hook.tells_states;
		timeline->has_wakeups = sideband->hook.has_wakeups;
		timeline->has_irqs = sideband->hook.has_irqs;
		timeline->misses_cpus = sideband->markers_miss_cpus;
		return;
	}
	timeline->evidence = sideband->perf_recorded;
	timeline->tells_states = sideband->records_tell_states;
	timeline->has_wakeups = sideband->records_have_wakeups;
	timeline->has_irqs = sideband->records_have_irqs;
	timeline->follows_tasks = sideband->records_follow_tasks;
	timeline->misses_cpus = sideband->records_miss_cpus;
}

void tmk_timeline_init(struct tmk_timeline *timeline, enum tmk_origin origin,
		       const struct tmk_timeline *markers,
		       const struct tmk_sideband *sideband,
		       const struct tmk_tasks *tasks, size_t threads,
		       struct tmk_notes *notes)
{
	size_t cpus = sideband->switches[origin].cpus->len;
	g_autofree GArray **brackets = g_new(GArray *, cpus);
	struct indexer indexer = { timeline, brackets };

	if (origin == TMK_FROM_PERF &&
	    (!sideband->has_switch_records || sideband->perf_lost_anywhere))
		cpus = 0;
	*timeline = (struct tmk_timeline){
		.origin = origin,
		.sideband = sideband,
		.tasks = tasks,
		.markers = markers,
		.notes = notes,
		.cpus = tmk_ptr_array_new(destroy_cpu),
		.tick = tmk_find_tick(sideband, origin),
		.error = origin == TMK_FROM_MARKERS ?
				 sideband->hook.stamp_error :
				 TMK_ROUNDING,
	};
	find_reach(timeline);
	g_ptr_array_set_size(timeline->cpus, (int)cpus);
	tmk_parallel(threads, cpus, index_cpu, &indexer);
	timeline->longest_bracket =
		STALL_FACTOR * median_bracket(brackets, cpus) + timeline->tick;
}

void tmk_timeline_deinit(struct tmk_timeline *timeline)
{
	g_clear_pointer(&timeline->cpus, g_ptr_array_unref);
}

/* Applies what is known only once the whole capture has been indexed. */
static void mark(const struct tmk_timeline *timeline,
		 const struct tmk_cpu_timeline *cpu,
		 struct tmk_run_interval *interval)
{
	if (cpu->repeated_until && interval->begin <= cpu->repeated_until) {
		interval->task = NULL;
		interval->gap = TMK_GAP_LOST;
	}
	if (interval->end - interval->begin > timeline->longest_bracket &&
	    is_stamped_twice(interval))
		interval->flags |= TMK_RUN_DISTURBED;
	if (timeline->tasks->knows_traced && interval->task &&
	    !interval->task->traced)
		interval->flags |= TMK_RUN_UNLISTED;
}

void tmk_timeline_build(const struct tmk_timeline *timeline,
			const struct tmk_cpu_timeline *cpu, size_t index,
			GArray *intervals)
{
	const struct tmk_timeline_page *pages = (void *)cpu->pages->data;
	struct tmk_timeline_page page = pages[index];
	u64 end = index + 1 < cpu->pages->len ? pages[index + 1].base :
						cpu->count;
	struct tmk_run_interval *all,
		unknown = { .begin = page.first.begin, .end = page.first.end };

	advance(timeline, cpu->cpu, &page, intervals);
	if (page.base != end) {
		tmk_note_failure(timeline->notes,
				 "the capture changed while it was being read");
		g_array_set_size(intervals, 0);
		while (intervals->len < end - pages[index].base)
			g_array_append_val(intervals, unknown);
	}
	all = (void *)intervals->data;
	for (size_t i = 0; i < intervals->len; i++)
		mark(timeline, cpu, &all[i]);
}
