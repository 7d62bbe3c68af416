// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_demux.h"

#include "decode/etm_elements.h"

#define FRAME_SIZE 16
#define FRAME_FLAGS (FRAME_SIZE - 1)
#define WINDOW_SIZE 4096
#define NO_ID 0
#define HEADER_IGNORE 0x70

/* Sync points are at most 1 MiB apart, unless they are turned off. */
#define MAX_TAIL (4 << 20)

/* The CPU stream's bytes from @index on came from @offset in the chunk. */
struct mark {
	u64 index;
	u64 offset;
};

/* perf pads with zeros, and the TRBE driver with Ignore packets. */
bool tmk_cpu_stream_is_padding(const struct tmk_cpu_stream *cpu_stream,
			       size_t begin, size_t end)
{
	for (size_t i = begin; i < end; i++)
		if (cpu_stream->bytes->data[i] &&
		    cpu_stream->bytes->data[i] != HEADER_IGNORE)
			return false;
	return true;
}

u64 tmk_cpu_stream_offset(const struct tmk_cpu_stream *cpu_stream, size_t index)
{
	size_t count = tmk_array_count_upto(cpu_stream->marks, struct mark,
					    index, index);
	const struct mark *mark =
		&g_array_index(cpu_stream->marks, struct mark, count - 1);

	return mark->offset + index - mark->index;
}

void tmk_cpu_stream_damage(const struct tmk_cpu_stream *cpu_stream,
			   const struct tmk_chunk *chunk, size_t index,
			   const char *what)
{
	struct tmk_stream stream = *chunk->stream;
	struct tmk_chunk seen = *chunk;

	stream.cpu = cpu_stream->cpu->cpu;
	seen.stream = &stream;
	seen.size += chunk->after;
	tmk_chunk_damage(&seen, tmk_cpu_stream_offset(cpu_stream, index), what);
}

static void add_bytes(struct tmk_cpu_stream *cpu_stream, const u8 *data,
		      size_t size, u64 offset)
{
	struct mark mark = { .offset = offset };

	if (!cpu_stream->open || !size)
		return;
	if (!cpu_stream->bytes) {
		cpu_stream->bytes = g_byte_array_new();
		cpu_stream->syncs = tmk_array_new(u64);
		cpu_stream->gaps = tmk_array_new(u64);
		cpu_stream->marks = tmk_array_new(struct mark);
	}
	mark.index = cpu_stream->bytes->len;
	g_array_append_val(cpu_stream->marks, mark);
	g_byte_array_append(cpu_stream->bytes, data, size);
}

static void add_gap(struct tmk_cpu_stream *cpu_stream)
{
	u64 index;

	if (!cpu_stream->open || !cpu_stream->bytes)
		return;
	index = cpu_stream->bytes->len;
	g_array_append_val(cpu_stream->gaps, index);
}

/* The driver writes this over the oldest frame of a buffer that wrapped. */
static bool is_barrier(const u8 *frame)
{
	static const u8 word[] = { 0xff, 0xff, 0xff, 0x7f };

	return !memcmp(frame, word, sizeof(word)) &&
	       !memcmp(frame, frame + sizeof(word), FRAME_SIZE - sizeof(word));
}

/* An ID that no CPU has is most likely damage, so the current CPU stream loses bytes. */
static void change_id(struct tmk_etm_demux *demux, u8 id, u64 offset)
{
	const struct tmk_chunk *chunk = demux->chunk;

	if (TMK_ETM_IS_SOURCE_ID(id) && !demux->streams[id].cpu &&
	    !demux->strangers_expected) {
		add_gap(&demux->streams[demux->id]);
		if (!demux->stranger_noted && offset < chunk->size)
			tmk_chunk_damage(
				chunk, offset,
				"trace under an ID that no CPU has is left out");
		demux->stranger_noted = true;
	}
	demux->id = id;
}

/*
 * An even byte is an ID if it is odd, and else data whose lowest bit is in the
 * frame's last byte. For an ID that bit says that it applies one byte later.
 */
static void add_frame(struct tmk_etm_demux *demux, const u8 *frame, u64 offset)
{
	u8 data[FRAME_SIZE];
	size_t size = 0;

	for (int i = 0; i < FRAME_SIZE; i += 2) {
		bool flag = frame[FRAME_FLAGS] >> (i / 2) & 1;
		bool has_next = i + 1 < FRAME_FLAGS;
		bool is_id = frame[i] & 1;

		if (!is_id)
			data[size++] = frame[i] | flag;
		if (has_next && (!is_id || flag))
			data[size++] = frame[i + 1];
		if (!is_id)
			continue;
		if (frame[i] >> 1 != demux->id) {
			add_bytes(&demux->streams[demux->id], data, size,
				  offset);
			size = 0;
			change_id(demux, frame[i] >> 1, offset + i);
		}
		if (has_next && !flag)
			data[size++] = frame[i + 1];
	}
	add_bytes(&demux->streams[demux->id], data, size, offset);
}

static void add_trace(struct tmk_etm_demux *demux, const u8 *data, size_t size,
		      u64 offset)
{
	if (!demux->formatted) {
		add_bytes(demux->streams, data, size, offset);
		return;
	}
	for (size_t at = 0; at + FRAME_SIZE <= size; at += FRAME_SIZE) {
		if (!is_barrier(data + at)) {
			add_frame(demux, data + at, offset + at);
			continue;
		}
		for (int id = 0; id < TMK_ETM_IDS; id++)
			add_gap(&demux->streams[id]);
		demux->id = NO_ID;
		if (offset + at < demux->chunk->size)
			tmk_note_loss(demux->chunk->notes,
				      demux->chunk->stream->cpu,
				      "gaps where the trace buffer wrapped", 1);
	}
}

static bool read_window(const struct tmk_chunk *chunk, u64 position, u8 *window,
			size_t size)
{
	struct tmk_error err;

	if (!tmk_stream_read(chunk->stream, position, window, size, &err))
		return true;
	tmk_chunk_damage(chunk, 0, "the trace around this cannot be read");
	return false;
}

/* The ID in force where the chunk begins. Sinks repeat it every few frames. */
static u8 find_first_id(const struct tmk_chunk *chunk)
{
	u8 window[WINDOW_SIZE];

	for (u64 back = 0; back < chunk->before;) {
		size_t size = MIN(sizeof(window), chunk->before - back);

		back += size;
		if (!read_window(chunk, chunk->position - back, window, size))
			break;
		for (size_t at = size; at >= 2; at -= 2) {
			if (!(at % FRAME_SIZE) &&
			    is_barrier(window + at - FRAME_SIZE))
				return NO_ID;
			if (window[at - 2] & 1)
				return window[at - 2] >> 1;
		}
	}
	return NO_ID;
}

static void find_syncs(struct tmk_cpu_stream *cpu_stream)
{
	static const u8 sync[TMK_ETM_SYNC_SIZE] = { [11] = 0x80 };
	const u8 *data = cpu_stream->bytes->data, *found;
	size_t size = cpu_stream->bytes->len;

	while ((found = memmem(data + cpu_stream->searched,
			       size - cpu_stream->searched, sync,
			       sizeof(sync)))) {
		u64 index = found - data;

		g_array_append_val(cpu_stream->syncs, index);
		cpu_stream->searched = index + sizeof(sync);
	}
	cpu_stream->searched =
		MAX(cpu_stream->searched, tmk_minus(size, sizeof(sync) - 1));
}

static bool needs_more(struct tmk_cpu_stream *cpu_stream,
		       const struct tmk_chunk *chunk)
{
	const u64 *syncs;
	size_t inside;

	if (!cpu_stream->own)
		return false;
	find_syncs(cpu_stream);
	inside = tmk_count_upto(cpu_stream->syncs->data, cpu_stream->syncs->len,
				sizeof(u64), 0, cpu_stream->own - 1);
	/* The chunk may end in the zeros of its only sync point. */
	if (!inside)
		return cpu_stream->searched < cpu_stream->own &&
		       !cpu_stream->bytes->data[cpu_stream->own - 1];
	syncs = (const u64 *)cpu_stream->syncs->data;
	if (inside < cpu_stream->syncs->len &&
	    syncs[cpu_stream->syncs->len - 1] >= syncs[inside] + TMK_ETM_REACH)
		return false;
	if (cpu_stream->bytes->len - cpu_stream->own < MAX_TAIL)
		return true;
	tmk_cpu_stream_damage(
		cpu_stream, chunk, cpu_stream->bytes->len - 1,
		"no sync point for megabytes: the trace up to the next is left out");
	return false;
}

static bool close_full_streams(struct tmk_etm_demux *demux)
{
	bool any_open = false;

	for (int id = 0; id < TMK_ETM_IDS; id++) {
		struct tmk_cpu_stream *cpu_stream = &demux->streams[id];

		cpu_stream->open = cpu_stream->open &&
				   needs_more(cpu_stream, demux->chunk);
		any_open |= cpu_stream->open;
	}
	return any_open;
}

void tmk_etm_demux_fill(struct tmk_etm_demux *demux,
			const struct tmk_chunk *chunk)
{
	u64 offset = chunk->size, end = chunk->size + chunk->after;
	u8 window[WINDOW_SIZE];

	demux->chunk = chunk;
	demux->id = demux->formatted ? find_first_id(chunk) : NO_ID;
	for (int id = 0; id < TMK_ETM_IDS; id++)
		demux->streams[id].open = demux->streams[id].cpu;
	add_trace(demux, chunk->data, chunk->size, 0);
	for (int id = 0; id < TMK_ETM_IDS; id++)
		if (demux->streams[id].bytes)
			demux->streams[id].own = demux->streams[id].bytes->len;

	while (close_full_streams(demux) && offset < end) {
		size_t size = MIN(sizeof(window), end - offset);

		if (!read_window(chunk, chunk->position + offset, window, size))
			break;
		add_trace(demux, window, size, offset);
		offset += size;
	}
}

void tmk_etm_demux_clear(struct tmk_etm_demux *demux)
{
	for (int id = 0; id < TMK_ETM_IDS; id++) {
		struct tmk_cpu_stream *cpu_stream = &demux->streams[id];

		if (!cpu_stream->bytes)
			continue;
		g_byte_array_unref(cpu_stream->bytes);
		g_array_unref(cpu_stream->syncs);
		g_array_unref(cpu_stream->gaps);
		g_array_unref(cpu_stream->marks);
	}
	*demux = (struct tmk_etm_demux){};
}
