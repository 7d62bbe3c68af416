// SPDX-License-Identifier: GPL-2.0-only
#include "session/query.h"

#include "model/filter_names.h"
#include "session/events.h"

static int bind_session(struct tmk_query *query, struct tmk_error *err)
{
	const struct tmk_session *session = query->session;
	const struct tmk_perf_file *perf = session->capture->perf;
	int ret;

	query->capture = session->capture;
	query->sideband = &session->capture->sideband;
	query->tasks = &session->evidence.tasks;
	query->evidence = session->evidence;
	query->reach =
		tmk_history_reach(tmk_history_timeline(&session->evidence));
	query->filter.since = query->sideband->trigger.since;
	query->filter.events = query->request.event ? query->events : NULL;
	ret = tmk_filter_check_names(&query->filter, query->tasks,
				     perf ? perf->cgroups : NULL, query->notes,
				     err);
	return ret   ?:
		       tmk_select_events(query->capture, query->request.event,
					 query->events, err);
}

int tmk_query_init(struct tmk_query *query, const struct tmk_session *session,
		   const struct tidemark_request *request,
		   struct tmk_error *err)
{
	int ret;

	*query = (struct tmk_query){
		.request = *request,
		.notes = session ? tmk_notes_fork(session->capture->notes) :
				   tmk_notes_create(),
		.fd = -1,
		.session = session,
		.events = g_ptr_array_new(),
	};
	query->request.fields = g_strdup(request->fields);
	query->request.by = g_strdup(request->by);
	query->request.sort = g_strdup(request->sort);
	ret = tmk_filter_init(&query->filter, request, err);
	return ret || !session ? ret : bind_session(query, err);
}

void tmk_query_deinit(struct tmk_query *query)
{
	g_clear_pointer(&query->plan, g_array_unref);
	tmk_evidence_forget_kernel(&query->evidence);
	tmk_images_deinit(&query->images);
	g_ptr_array_unref(query->events);
	tmk_filter_deinit(&query->filter);
	tmk_notes_destroy(query->notes);
	g_free((char *)query->request.fields);
	g_free((char *)query->request.by);
	g_free((char *)query->request.sort);
}

void tmk_query_take_one_event(struct tmk_query *query, bool measures_time)
{
	g_autofree char *all = NULL;

	if (measures_time)
		tmk_keep_time_events(query->capture, query->events);
	if (measures_time || query->events->len > 1)
		query->filter.events = query->events;
	if (query->events->len < 2)
		return;
	all = tmk_join_events(query->events);
	g_ptr_array_set_size(query->events, 1);
	tmk_note(
		query->notes,
		"this format holds one event, so only the first of %s is written: choose with --event",
		all);
}

size_t tmk_tally_rows(struct tmk_tally *tally, const struct tmk_filter *filter,
		      struct tmk_row *rows, size_t count)
{
	size_t kept = tmk_filter_apply(filter, rows, count, &tally->filtered);
	u64 exact = 0;

	for (const struct tmk_row *row = rows; row < rows + kept; row++) {
		const struct tmk_event *e = row->event;
		u32 weight = tmk_event_rows(e);

		if (tmk_event_is_flow(e) &&
		    (e->has & (TMK_HAS_IP | TMK_HAS_INSTRUCTIONS)) ==
			    TMK_HAS_IP)
			tally->lacked_code |= BIT(e->mode);
		tally->mistimed += e->has & TMK_IS_MISTIMED ? weight : 0;
		if (tmk_row_confidence(row) == TMK_EXACT) {
			exact += weight;
			continue;
		}
		tally->rows[tmk_row_confidence(row)] += weight;
		tally->contested += row->who.contested ? weight : 0;
	}
	tally->rows[TMK_EXACT] += exact;
	return kept;
}

int tmk_query_check(const struct tmk_query *query, struct tmk_error *err)
{
	if (query->pipe && query->pipe->is_cancelled)
		return tmk_fail(err, ECANCELED, "the request was cancelled");
	return tmk_notes_check(query->notes, err);
}

int tmk_query_put(const struct tmk_query *query, GString *bytes,
		  struct tmk_error *err)
{
	int ret = tmk_query_check(query, err);

	if (ret || !bytes->len)
		return ret;
	if (!query->pipe)
		return tmk_write_text(query->fd, bytes, err);
	tmk_pipe_put(query->pipe, bytes);
	return 0;
}

void tmk_query_runs(const struct tmk_query *query, int cpu, tmk_run_fn fn,
		    void *data)
{
	const struct tmk_evidence_base *base = &query->session->evidence;
	const struct tmk_timeline *timeline = tmk_history_timeline(base);

	if (!tmk_timeline_of(timeline, cpu))
		timeline = &base->timelines[TMK_FROM_PERF];
	tmk_walk_runs(timeline, cpu, fn, data);
}

static bool has_failed(const void *query)
{
	struct tmk_error err;

	return tmk_query_check(query, &err);
}

void tmk_query_history(const struct tmk_query *query,
		       const struct tmk_listener *listener)
{
	tmk_tell_history(tmk_history_timeline(&query->session->evidence),
			 &query->filter, listener, has_failed, query);
}

int tmk_query_explain_filter(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_filter_stats all = { .seen = query->sideband->recorded };

	tmk_notes_expect_threads(query->notes, false);
	tmk_filter_stats_add(&all, &query->tally.filtered);
	return tmk_filter_explain(&query->filter, &all, query->notes, err);
}
