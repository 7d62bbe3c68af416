/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who ran when on each CPU, according to markers or to perf's records. Only an
 * index is kept. A cursor builds the intervals of a page when it comes to them.
 */
#ifndef TMK_SCHED_TIMELINE_H
#define TMK_SCHED_TIMELINE_H

#include "sched/builder.h"
#include "sched/marker_order.h"

/* All that is needed to build a page without reading those before it. */
struct tmk_timeline_page {
	struct tmk_run_interval first; /* its times are the keys of the index */
	u64 base; /* the number of that interval */
	u32 log_page;
	struct tmk_builder builder;
	struct tmk_marker_order order;
};

/* The first interval begins at time 0, and the last is a sentinel. */
struct tmk_cpu_timeline {
	int cpu;
	u32 count;
	GArray *pages;
	u64 repeated_until; /* as in struct tmk_marker_order */
};

struct tmk_timeline {
	enum tmk_origin origin;
	const struct tmk_sideband *sideband;
	const struct tmk_tasks *tasks;
	const struct tmk_timeline *markers; /* see tmk_timeline_init() */
	struct tmk_notes *notes;
	GPtrArray *cpus; /* NULL for a CPU with no evidence */
	/* A stamp is less than this much before the moment when it was taken. */
	u64 tick;
	/* A stamp may also be off by this much either way from a time of the trace. */
	u64 error;
	u64 longest_bracket; /* a longer one counts as disturbed */

	/* What the records cover. states.c needs these. */
	struct tmk_period evidence; /* no step lies outside it */
	const struct tmk_switch_log *activity;
	bool tells_states;
	bool has_wakeups;
	bool has_irqs;
	bool follows_tasks; /* only traced tasks have records */
	bool misses_cpus; /* tasks may have run on a CPU that has none */
};

/*
 * Reads through the switch log of @origin once, on up to @threads threads.
 * @markers may be NULL. Otherwise it names the tasks that perf has no ids for.
 */
void tmk_timeline_init(struct tmk_timeline *timeline, enum tmk_origin origin,
		       const struct tmk_timeline *markers,
		       const struct tmk_sideband *sideband,
		       const struct tmk_tasks *tasks, size_t threads,
		       struct tmk_notes *notes);
void tmk_timeline_deinit(struct tmk_timeline *timeline);

/* Replaces the contents of @intervals. A read error fails the command. */
void tmk_timeline_build(const struct tmk_timeline *timeline,
			const struct tmk_cpu_timeline *cpu, size_t page,
			GArray *intervals);

static inline const struct tmk_cpu_timeline *
tmk_timeline_of(const struct tmk_timeline *timeline, int cpu)
{
	return (u32)cpu < timeline->cpus->len ? timeline->cpus->pdata[cpu] :
						NULL;
}

/* Every CPU that has records of any kind lies below this. */
static inline size_t tmk_timeline_cpu_limit(const struct tmk_timeline *timeline)
{
	return MAX(timeline->cpus->len, timeline->activity->cpus->len);
}

#endif
