/* SPDX-License-Identifier: GPL-2.0-only */
/* One request of an open capture, and all that is made for it alone. */
#ifndef TMK_SESSION_QUERY_H
#define TMK_SESSION_QUERY_H

#include "model/filter.h"
#include "sched/history.h"
#include "sched/runs.h"
#include "session/session.h"
#include "symbols/images.h"
#include "util/pipe.h"

/* What the rows were like, to be told at the end. */
struct tmk_tally {
	u64 rows[TMK_CONFIDENCES];
	u64 contested;
	u64 mistimed;
	u64 resyncs;
	u32 lacked_code; /* a bit for each mode in which flow could not be followed */
	struct tmk_filter_stats filtered;
};

/* Moves the rows that pass @filter to the front, tallies them, and returns how many. */
size_t tmk_tally_rows(struct tmk_tally *tally, const struct tmk_filter *filter,
		      struct tmk_row *rows, size_t count);

struct tmk_query {
	struct tidemark_request request;
	struct tmk_filter filter;
	struct tmk_notes *notes; /* they begin with those of the capture */
	struct tmk_tally tally;
	bool trusts_clock; /* even where the capture contradicts it */
	/* The result goes to @pipe, or without one to @fd. */
	struct tmk_pipe *pipe;
	int fd;

	const struct tmk_session *session;
	const struct tmk_capture *capture;
	const struct tmk_sideband *sideband;
	const struct tmk_tasks *tasks;
	GPtrArray *events; /* the names that rows can have */
	struct tmk_history_reach reach;

	/* The first decode makes these. */
	struct tmk_images images;
	struct tmk_evidence_base
		evidence; /* the session's, with the address rule */
	GArray *plan;
};

/*
 * Without a @session it only checks the filters. Call tmk_query_deinit() also if
 * this fails.
 */
int tmk_query_init(struct tmk_query *query, const struct tmk_session *session,
		   const struct tidemark_request *request,
		   struct tmk_error *err);
void tmk_query_deinit(struct tmk_query *query);

/* For a result that holds one event: the first, or the first that measures time. */
void tmk_query_take_one_event(struct tmk_query *query, bool measures_time);

/* Fails if the query was cancelled, or the system has failed it. */
int tmk_query_check(const struct tmk_query *query, struct tmk_error *err);

/* Adds @bytes to the result, and empties them. */
int tmk_query_put(const struct tmk_query *query, GString *bytes,
		  struct tmk_error *err);

/* Calls @fn for each run on @cpu, in order of time. */
void tmk_query_runs(const struct tmk_query *query, int cpu, tmk_run_fn fn,
		    void *data);
/* Tells of all CPUs at once, as far as the filter wants, until tmk_query_check() fails. */
void tmk_query_history(const struct tmk_query *query,
		       const struct tmk_listener *listener);

/* Notes what the filters left out. Fails if --time was misunderstood. */
int tmk_query_explain_filter(struct tmk_query *query, struct tmk_error *err);

#endif
