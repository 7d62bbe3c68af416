/* SPDX-License-Identifier: GPL-2.0-only */
/* Which rows the user wants to see. */
#ifndef TMK_MODEL_FILTER_H
#define TMK_MODEL_FILTER_H

#include "model/row.h"
#include "model/sideband.h"
#include "util/notes.h"

/* Each is NULL if it lets everything pass. */
struct tmk_filter {
	GArray *pids;
	GArray *tids;
	GArray *cpus;
	GArray *times;
	GStrv comms;
	GStrv cgroups;
	GPtrArray *events; /* as tmk_event_name() gives them; not owned */
	struct tmk_set *processes; /* of tmk_owner_process(), for rows only */
	bool exact_only;
	u64 since; /* a flight recorder has kept no markers for older trace */
};

/* What a filter saw, for telling the user what it left out. */
struct tmk_filter_stats {
	struct tmk_period seen;
	bool any_in_time;
	u64 without_cgroup; /* rows that passed all but --cgroup, for want of one */
	u64 weight[TMK_SOURCES]; /* that passed all but --exact-only */
	u64 inexact[TMK_SOURCES];
};

/* Call tmk_filter_deinit() also if this fails. */
int tmk_filter_init(struct tmk_filter *filter,
		    const struct tidemark_request *request,
		    struct tmk_error *err);
void tmk_filter_deinit(struct tmk_filter *filter);

/* For a filter that has no list of that kind yet. */
void tmk_filter_only_tid(struct tmk_filter *filter, u32 tid);
void tmk_filter_only_period(struct tmk_filter *filter,
			    struct tmk_period period);

static inline bool tmk_filter_is_empty(const struct tmk_filter *filter)
{
	return !filter->pids && !filter->tids && !filter->cpus &&
	       !filter->times && !filter->comms && !filter->events &&
	       !filter->cgroups && !filter->processes && !filter->exact_only &&
	       !filter->since;
}

bool tmk_filter_wants_cpu(const struct tmk_filter *filter, int cpu);

bool tmk_filter_wants_period(const struct tmk_filter *filter, u64 from,
			     u64 until);

/* Events from @time up to the result all pass by their time, or all fail. */
u64 tmk_filter_holds_until(const struct tmk_filter *filter, u64 time);

/* From the first to the last moment that passes. */
struct tmk_period tmk_filter_period(const struct tmk_filter *filter);
/*
 * Narrows @period to its first part that passes, or returns false if none does. The
 * end of a range does not count, so that two ranges that meet share no moment.
 */
bool tmk_filter_first_period(const struct tmk_filter *filter,
			     struct tmk_period *period);
bool tmk_filter_wants_event(const struct tmk_filter *filter, const char *name);
/* By --pid, --tid and --comm. */
bool tmk_filter_wants_thread(const struct tmk_filter *filter,
			     struct tmk_owner owner);
/* By those, and by the cgroup that the task table gives it. */
bool tmk_filter_wants_owner(const struct tmk_filter *filter,
			    struct tmk_owner owner);
/* Moves the rows that pass to the front, and counts them. */
size_t tmk_filter_apply(const struct tmk_filter *filter, struct tmk_row *rows,
			size_t count, struct tmk_filter_stats *stats);

void tmk_filter_stats_add(struct tmk_filter_stats *sum,
			  const struct tmk_filter_stats *part);
/* Fails if --time found nothing because it was given in nanoseconds. */
int tmk_filter_explain(const struct tmk_filter *filter,
		       const struct tmk_filter_stats *stats,
		       struct tmk_notes *notes, struct tmk_error *err);

#endif /* TMK_MODEL_FILTER_H */
