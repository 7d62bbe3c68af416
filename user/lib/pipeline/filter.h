/* SPDX-License-Identifier: GPL-2.0-only */
/* Which attributed events the user wants to see. */
#ifndef TMK_PIPELINE_FILTER_H
#define TMK_PIPELINE_FILTER_H

#include "base/sideband.h"
#include "pipeline/pipeline.h"

/* Each is NULL if it lets everything pass. */
struct tmk_filter {
	GArray *pids;
	GArray *tids;
	GArray *cpus;
	GArray *times;
	GStrv comms;
	bool exact_only;
};

/* Call tmk_filter_deinit() also if this fails. */
int tmk_filter_init(struct tmk_filter *filter,
		    const struct tmk_filter_options *options,
		    struct tmk_error *err);
void tmk_filter_deinit(struct tmk_filter *filter);

bool tmk_filter_wants_cpu(const struct tmk_filter *filter, int cpu);

bool tmk_filter_wants_period(const struct tmk_filter *filter, u64 from,
			     u64 until);

/* From the first to the last moment that passes. */
struct tmk_period tmk_filter_period(const struct tmk_filter *filter);

/* Moves the events that pass to the front, and counts them. */
size_t tmk_filter_apply(const struct tmk_filter *filter,
			struct tmk_event *events, size_t count);

#endif /* TMK_PIPELINE_FILTER_H */
