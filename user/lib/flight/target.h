/* SPDX-License-Identifier: GPL-2.0-only */
/* What the triggers name: the places to probe, and how long a call must take. */
#ifndef TMK_FLIGHT_TARGET_H
#define TMK_FLIGHT_TARGET_H

#include "flight/sites.h"
#include "record/recorder.h"

struct tmk_target {
	const char *spec;
	u64 min_ns; /* 0 if any call will do */
	bool is_timed;
};

struct tmk_targets {
	unsigned int count;
	struct tmk_target list[TMK_MAX_TRIGGERS];
	GPtrArray *programs;
	GArray *sites; /* struct tmk_site */
	GArray *returns; /* struct tmk_bpf_return */
};

/* @specs may be NULL. Call tmk_targets_deinit() also if this fails. */
int tmk_targets_init(struct tmk_targets *targets, char **specs,
		     const struct tmk_record_options *options,
		     struct tmk_error *err);
void tmk_targets_deinit(struct tmk_targets *targets);

#endif
