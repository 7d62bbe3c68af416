// SPDX-License-Identifier: GPL-2.0-only
#include "capture/overlap.h"

#include <linux/perf_event.h>

#include "util/cursor.h"

#define MAX_PADDING 7
/* Fewer equal bytes than this may be chance. */
#define MIN_OVERLAP 16

/*
 * The longest start of @new that ends @old, found as Knuth, Morris and Pratt
 * would: the ring's offsets do not tell how often it has wrapped.
 */
static size_t find_overlap(struct tmk_cursor old, struct tmk_cursor new,
			   size_t *padding)
{
	g_autofree u32 *border = g_new0(u32, new.left + 1);
	size_t zeros = 0, length = 0, best = 0;

	for (size_t i = 1; i < new.left; i++) {
		while (length && new.pos[i] != new.pos[length])
			length = border[length];
		length += new.pos[i] == new.pos[length];
		border[i + 1] = length;
	}
	while (zeros < MIN(old.left, MAX_PADDING) &&
	       !old.pos[old.left - zeros - 1])
		zeros++;

	length = 0;
	for (size_t i = 0; i < old.left; i++) {
		while (length &&
		       (length == new.left || old.pos[i] != new.pos[length]))
			length = border[length];
		length += old.pos[i] == new.pos[length];
		if (old.left - i - 1 <= zeros && length > best) {
			best = length;
			*padding = old.left - i - 1;
		}
	}
	return best < MIN_OVERLAP ? 0 : best;
}

static void join(struct tmk_stream *stream, struct tmk_extent *extent,
		 size_t overlap, size_t padding)
{
	struct tmk_extent *last =
		tmk_array_last(stream->extents, struct tmk_extent);
	struct tmk_span *span = tmk_array_last(stream->spans, struct tmk_span);

	if (overlap < extent->size && padding < last->size) {
		last->size -= padding;
		if (span)
			span->end = MIN(span->end, last->position + last->size);
	}
	extent->file_offset += overlap;
	extent->aux_offset += overlap;
	extent->size -= overlap;
	extent->continues = true;
}

/* Takes off the start of @extent what the end of @stream has already. */
static int drop_overlap(struct tmk_stream *stream, struct tmk_extent *extent,
			struct tmk_error *err)
{
	const struct tmk_extent *last =
		tmk_array_last(stream->extents, struct tmk_extent);
	u64 end = last->position + last->size;
	size_t old_size = MIN(end, extent->size + MAX_PADDING), overlap,
	       padding = 0;
	g_autofree u8 *new = tmk_file_load(extent->file, extent->file_offset,
					   extent->size, err);
	g_autofree u8 *old = new ? g_malloc(old_size) : NULL;

	if (!new || tmk_stream_read(stream, end - old_size, old, old_size, err))
		return -EIO;
	overlap = find_overlap(tmk_cursor(old, old_size),
			       tmk_cursor(new, extent->size), &padding);
	if (overlap)
		join(stream, extent, overlap, padding);
	return 0;
}

int tmk_stream_drop_overlaps(struct tmk_stream *stream, struct tmk_error *err)
{
	g_autoptr(GArray) snapshots = stream->extents;
	struct tmk_extent *extent;

	stream->extents = tmk_array_new(struct tmk_extent);
	tmk_array_for_each(extent, snapshots) {
		/* Until the ring wraps, perf writes only what is new. */
		bool is_new = extent->continues || !stream->extents->len;

		extent->continues = false;
		if (!is_new && drop_overlap(stream, extent, err))
			return -EIO;
		tmk_stream_append(stream, extent);
		if (extent->taken && extent->size) {
			struct tmk_span span = {
				.end = extent->position + extent->size,
				.size = extent->size,
				.time = extent->taken,
			};

			g_array_append_val(stream->spans, span);
		}
	}
	return 0;
}

static void add_gaps(struct tmk_stream *stream, const struct tmk_extent *extent,
		     const GArray *offsets, u64 lap_start)
{
	const u64 *all = (const u64 *)offsets->data;
	size_t i = extent->aux_offset < lap_start ?
			   0 :
			   tmk_count_upto(all, offsets->len, sizeof(*all), 0,
					  extent->aux_offset - lap_start);

	for (; i < offsets->len;
	     i = tmk_count_upto(all, offsets->len, sizeof(*all), 0, all[i])) {
		u64 inside = lap_start + all[i] - extent->aux_offset;
		struct tmk_span span = { .end = extent->position + inside,
					 .flags = PERF_AUX_FLAG_PARTIAL };

		if (inside > extent->size)
			break;
		g_array_append_val(stream->spans, span);
	}
}

void tmk_stream_add_gaps(struct tmk_stream *stream, const GArray *offsets,
			 u64 lap)
{
	const struct tmk_extent *extent;

	/* Trace that came inside samples has spans, and no offsets. */
	if (stream->spans->len)
		return;
	tmk_array_for_each(extent, stream->extents) {
		add_gaps(stream, extent, offsets, 0);
		add_gaps(stream, extent, offsets, lap);
	}
}
