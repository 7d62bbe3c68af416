// SPDX-License-Identifier: GPL-2.0-only
#include "model/trace.h"

struct tmk_stream *tmk_stream_create(const struct tmk_unit *unit, int cpu)
{
	struct tmk_stream *stream = g_new(struct tmk_stream, 1);

	*stream = (struct tmk_stream){
		.unit = unit,
		.cpu = cpu,
		.tid = TMK_NO_ID,
		.extents = tmk_array_new(struct tmk_extent),
		.spans = tmk_array_new(struct tmk_span),
	};
	return stream;
}

void tmk_stream_destroy(struct tmk_stream *stream)
{
	g_array_unref(stream->extents);
	g_array_unref(stream->spans);
	g_free(stream);
}

void tmk_stream_append(struct tmk_stream *stream, struct tmk_extent *extent)
{
	const struct tmk_extent *last =
		tmk_array_last(stream->extents, struct tmk_extent);

	extent->position = last ? last->position + last->size : 0;
	if (extent->size)
		g_array_append_vals(stream->extents, extent, 1);
}

const struct tmk_extent *tmk_stream_extent(const struct tmk_stream *stream,
					   u64 position)
{
	size_t count = tmk_array_count_upto(stream->extents, struct tmk_extent,
					    position, position);

	return &g_array_index(stream->extents, struct tmk_extent, count - 1);
}

int tmk_stream_read(const struct tmk_stream *stream, u64 position, void *to,
		    size_t size, struct tmk_error *err)
{
	for (size_t done = 0; done < size;) {
		const struct tmk_extent *extent =
			tmk_stream_extent(stream, position + done);
		u64 skip = position + done - extent->position;
		size_t part = MIN(size - done, extent->size - skip);
		int ret = tmk_file_read(extent->file,
					extent->file_offset + skip,
					(u8 *)to + done, part, err);

		if (ret)
			return ret;
		done += part;
	}
	return 0;
}

bool tmk_streams_have_flow(const GPtrArray *streams)
{
	for (unsigned int i = 0; i < streams->len; i++)
		if (((struct tmk_stream *)streams->pdata[i])->unit->source !=
		    TMK_SOURCE_SPE)
			return true;
	return false;
}
