/* SPDX-License-Identifier: GPL-2.0-only */
/* From a capture to a table of counts. This is all that a command needs. */
#ifndef TMK_COUNTERS_COUNTERS_H
#define TMK_COUNTERS_COUNTERS_H

#include "format/output.h"
#include "session/session.h"

enum tmk_counters_key {
	TMK_COUNTERS_BY_THREAD,
	TMK_COUNTERS_BY_PROCESS,
	TMK_COUNTERS_BY_INTERVAL,
};

struct tmk_counters_view {
	enum tmk_counters_key by;
	enum tmk_format format;
	bool only_command;
};

/* As tmk_decode(). @summary counts the differences that the filters pass. */
int tmk_counters_report(const struct tmk_options *options,
			const struct tmk_counters_view *view, int fd,
			struct tmk_notes *notes, struct tmk_summary *summary,
			struct tmk_error *err);

#endif /* TMK_COUNTERS_COUNTERS_H */
