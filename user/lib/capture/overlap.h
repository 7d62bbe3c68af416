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
 * Call this after that. It ends a span at each of the sorted @offsets, at
 * which trace was lost. They are offsets in the ring, and wrap at @lap bytes.
 */
void tmk_stream_add_gaps(struct tmk_stream *stream, const GArray *offsets,
			 u64 lap);

#endif /* TMK_CAPTURE_OVERLAP_H */
