/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_LIVE_PERF_RECORD_H
#define TMK_LIVE_PERF_RECORD_H

#include "live/recorder.h"

/* Runs 'perf record' into @dir, and gives the status of its command. */
int tmk_perf_record(const struct tmk_record_options *options, int dir,
		    int *status, struct tmk_error *err);

#endif /* TMK_LIVE_PERF_RECORD_H */
