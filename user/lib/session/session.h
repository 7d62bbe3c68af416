/* SPDX-License-Identifier: GPL-2.0-only */
/* An open capture: all that its records say, before any trace is decoded. */
#ifndef TMK_SESSION_SESSION_H
#define TMK_SESSION_SESSION_H

#include "attrib/evidence.h"
#include "capture/capture.h"
#include "session/options.h"

/* The clock on which evidence is compared, if the capture has two. */
enum tmk_time_base {
	TMK_TIME_OF_TRACE,
	TMK_TIME_OF_PERF,
};

struct tmk_session {
	const struct tmk_options *options;
	struct tmk_notes *notes;
	size_t threads;
	struct tmk_filter filter;
	struct tmk_filter_stats filtered;
	struct tmk_capture *capture;
	struct tmk_evidence_base evidence;
};

/* How many rows had each confidence. */
struct tmk_summary {
	u64 rows[TMK_CONFIDENCES];
};

/*
 * Fails with -TMK_EUSAGE if the options are at fault. Call tmk_session_close()
 * also if this fails.
 */
int tmk_session_open(struct tmk_session *session,
		     const struct tmk_options *options,
		     enum tmk_time_base time_base, struct tmk_notes *notes,
		     struct tmk_error *err);

/* Notes what the filters left out. Fails if --time was misunderstood. */
int tmk_session_explain(struct tmk_session *session, struct tmk_error *err);

void tmk_session_close(struct tmk_session *session);

#endif
