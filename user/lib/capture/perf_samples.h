/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the SAMPLE records of one segment into events. */
#ifndef TMK_CAPTURE_PERF_SAMPLES_H
#define TMK_CAPTURE_PERF_SAMPLES_H

#include "capture/capture.h"

/* A failure ends the walk. */
typedef int (*tmk_event_fn)(void *data, const struct tmk_event *event);

/*
 * With @by_member, a sample that reads a group gives an event for each member.
 * As in perf, that weighs what the member counted since its last read.
 * Events have their call chains if @chains is there to own them. With @with_fields,
 * it must be, and owns the text of each tracepoint's fields too.
 */
int tmk_perf_walk_samples(const struct tmk_capture *capture,
			  const struct tmk_perf_segment *segment,
			  bool by_member, bool with_fields, GPtrArray *chains,
			  tmk_event_fn fn, void *data, struct tmk_notes *notes,
			  struct tmk_error *err);

#endif
