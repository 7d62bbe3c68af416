/* SPDX-License-Identifier: GPL-2.0-only */
/* Which trace unit the machine has, and what to ask of it. */
#ifndef TMK_RECORD_TRACE_UNIT_H
#define TMK_RECORD_TRACE_UNIT_H

#include "util/types.h"

struct tmk_trace_request {
	u64 period; /* 0 for the default */
	unsigned int cpus; /* how many are traced */
};

/* perf's events for the unit; empty without one. Free them with g_strfreev(). */
char **tmk_trace_unit_events(struct tmk_trace_request request);

/* A sentence on how much data those give, or NULL. The caller frees it. */
char *tmk_trace_unit_rate(struct tmk_trace_request request);

struct tmk_trace_problem {
	const char *cause;
	const char *remedy;
};

/* Whether "@perf record" knows @option. */
bool tmk_perf_has_option(const char *perf, const char *option);

/* What would spoil a recording with @perf, or NULL. */
const struct tmk_trace_problem *tmk_trace_unit_problem(const char *perf);

/* Why @perf cannot serve the flight recorder, or NULL. */
const struct tmk_trace_problem *tmk_trace_flight_problem(const char *perf,
							 bool uses_spe);

#endif
