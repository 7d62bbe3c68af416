/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trigger names: a function in a file, and how long its call must take. */
#ifndef TMK_FLIGHT_TARGET_H
#define TMK_FLIGHT_TARGET_H

#include "record/recorder.h"

struct tmk_target {
	const char *spec;
	char *path;
	GArray *offsets; /* u64: in that file, of each function with the name */
	u64 min_ns; /* 0 if any call will do */
};

/* Call tmk_target_deinit() also if this fails. */
int tmk_target_init(struct tmk_target *target, const char *spec,
		    const struct tmk_record_options *options,
		    struct tmk_error *err);
void tmk_target_deinit(struct tmk_target *target);

/* Whether @pid is one of the processes that are recorded. */
bool tmk_is_recorded(const struct tmk_record_options *options, u32 pid);

#endif
