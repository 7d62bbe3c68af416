// SPDX-License-Identifier: GPL-2.0-only
#include "decode/source.h"

/* A unit goes on writing for a moment while the kernel stamps its span. */
#define SPAN_SLACK_NS 1000000

static const struct tmk_source_ops *const sources[TMK_SOURCES] = {
	[TMK_SOURCE_SPE] = &tmk_spe_source,
#ifdef TMK_HAVE_LIBIPT
	[TMK_SOURCE_PT] = &tmk_pt_source,
#endif
	[TMK_SOURCE_ETM] = &tmk_etm_source,
};

const struct tmk_source_ops *tmk_source(enum tmk_source_id id)
{
	return sources[id];
}

void tmk_chunk_damage(const struct tmk_chunk *chunk, size_t offset,
		      const char *what)
{
	const struct tmk_stream *stream = chunk->stream;
	u64 position =
		chunk->position + MIN(offset, chunk->size + chunk->overlap - 1);
	const struct tmk_extent *extent = tmk_stream_extent(stream, position);

	tmk_note_damage(chunk->notes,
			"%s: CPU %d, trace offset %#" PRIx64 " (byte %" PRIu64
			" of the file): %s",
			extent->file->name, stream->cpu, position,
			extent->file_offset + position - extent->position,
			what);
}

void tmk_span_seek(struct tmk_span_cursor *cursor, size_t offset)
{
	const struct tmk_chunk *chunk = cursor->chunk;
	const GArray *spans = chunk->stream->spans;
	const struct tmk_span *all = (const struct tmk_span *)spans->data;
	size_t index = tmk_array_count_upto(spans, struct tmk_span, end,
					    chunk->position + offset);

	cursor->started =
		index && all[index - 1].time ? all[index - 1].time + 1 : 0;
	cursor->stopped = TMK_TIME_MAX;
	cursor->end = SIZE_MAX;
	if (index < spans->len) {
		cursor->stopped = all[index].time ?: TMK_TIME_MAX;
		cursor->end = all[index].end - chunk->position;
	}
}

void tmk_span_contradict(const struct tmk_span_cursor *cursor,
			 struct tmk_event *event)
{
	if (cursor->started <= tmk_plus(event->latest, SPAN_SLACK_NS) &&
	    cursor->stopped >= tmk_minus(event->earliest, SPAN_SLACK_NS))
		return;
	event->has = (event->has & ~TMK_HAS_TIME) | TMK_IS_MISTIMED;
	event->time = 0;
	event->earliest = cursor->started;
	event->latest = cursor->stopped;
}
