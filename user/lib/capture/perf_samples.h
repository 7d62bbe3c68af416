/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the SAMPLE records of one segment into events. */
#ifndef TMK_CAPTURE_PERF_SAMPLES_H
#define TMK_CAPTURE_PERF_SAMPLES_H

#include "capture/capture.h"

/* A failure ends the walk. */
typedef int (*tmk_event_fn)(void *data, const struct tmk_event *event);

/*
 * With @by_member, a sample that reads a group gives an event for each member.
 * As in perf, its period is what the member counted since its last read.
 * Events get call chains only if @chains is not NULL, which then owns them.
 * @with_fields needs @chains too, to own the text of each tracepoint's fields.
 */
int tmk_perf_walk_samples(const struct tmk_capture *capture,
			  const struct tmk_perf_segment *segment,
			  bool by_member, bool with_fields, GPtrArray *chains,
			  tmk_event_fn fn, void *data, struct tmk_notes *notes,
			  struct tmk_error *err);

#endif
