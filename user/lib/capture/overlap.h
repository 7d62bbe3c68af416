/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_CAPTURE_OVERLAP_H
#define TMK_CAPTURE_OVERLAP_H

#include "model/trace.h"

/*
 * Each snapshot is a copy of the whole ring, and may repeat any number of those
 * before it. This leaves every byte in @stream once.
 */
int tmk_stream_drop_overlaps(struct tmk_stream *stream, struct tmk_error *err);

/*
 * Then ends a span wherever trace was lost at one of the ring's sorted @offsets.
 * Those begin again after @lap bytes, and none is larger.
 */
void tmk_stream_add_gaps(struct tmk_stream *stream, const GArray *offsets,
			 u64 lap);

#endif /* TMK_CAPTURE_OVERLAP_H */
