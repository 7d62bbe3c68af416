// SPDX-License-Identifier: GPL-2.0-only
#include "session/session.h"

#include "model/filter_names.h"
#include "session/raw.h"

static int read_capture(struct tmk_session *session,
			enum tmk_time_base time_base, struct tmk_error *err)
{
	const struct tmk_options *options = session->options;
	struct tmk_capture *capture = session->capture;
	int ret = 0;

	if (options->capture)
		ret = tmk_capture_read(capture, options->capture,
				       !(options->ignore & TMK_IGNORE_MARKERS),
				       err);
	ret = ret ?: tmk_raw_add(capture, options, err);
	if (ret)
		return ret;
	if (time_base == TMK_TIME_OF_PERF)
		tmk_capture_keep_perf_clock(capture);
	tmk_capture_finish(capture);
	session->filter.since = capture->sideband.trigger.since;
	if (options->ignore & TMK_IGNORE_SWITCH_RECORDS)
		capture->sideband.has_switch_records = false;
	return tmk_notes_check(session->notes, err);
}

static int check_names(const struct tmk_session *session, struct tmk_error *err)
{
	const struct tmk_perf_file *perf = session->capture->perf;

	return tmk_filter_check_names(&session->filter,
				      &session->evidence.tasks,
				      perf ? perf->cgroups : NULL,
				      session->notes, err);
}

int tmk_session_open(struct tmk_session *session,
		     const struct tmk_options *options,
		     enum tmk_time_base time_base, struct tmk_notes *notes,
		     struct tmk_error *err)
{
	int ret;

	*session = (struct tmk_session){
		.options = options,
		.notes = notes,
		.threads = options->jobs ?: (int)g_get_num_processors(),
		.capture = tmk_capture_create(notes),
	};
	ret = tmk_filter_init(&session->filter, &options->filter, err);
	ret = ret ?: read_capture(session, time_base, err);
	if (ret)
		return ret;

	tmk_notes_expect_threads(notes, true);
	tmk_evidence_init(&session->evidence, &session->capture->sideband,
			  session->threads, notes);
	tmk_notes_expect_threads(notes, false);
	return tmk_notes_check(notes, err) ?: check_names(session, err);
}

int tmk_session_explain(struct tmk_session *session, struct tmk_error *err)
{
	struct tmk_filter_stats all = {
		.seen = session->capture->sideband.recorded
	};

	tmk_filter_stats_add(&session->filtered, &all);
	return tmk_filter_explain(&session->filter, &session->filtered,
				  session->notes, err);
}

void tmk_session_close(struct tmk_session *session)
{
	tmk_evidence_deinit(&session->evidence);
	tmk_capture_destroy(session->capture);
	tmk_filter_deinit(&session->filter);
}
