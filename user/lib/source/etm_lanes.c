// SPDX-License-Identifier: GPL-2.0-only
#include "source/etm_lanes.h"

#define FRAME_SIZE 16
#define FRAME_FLAGS (FRAME_SIZE - 1)
#define WINDOW_SIZE 4096
#define NO_ID 0
#define HEADER_IGNORE 0x70

/* Sync points are at most 1 MiB apart, unless they are turned off. */
#define MAX_TAIL (4 << 20)

/* The lane's bytes from @index on came from @offset in the chunk. */
struct mark {
	u64 index;
	u64 offset;
};

/* perf pads with zeros, and the TRBE driver with Ignore packets. */
bool tmk_etm_lane_is_padding(const struct tmk_etm_lane *lane, size_t begin,
			     size_t end)
{
	for (size_t i = begin; i < end; i++)
		if (lane->bytes->data[i] &&
		    lane->bytes->data[i] != HEADER_IGNORE)
			return false;
	return true;
}

u64 tmk_etm_lane_offset(const struct tmk_etm_lane *lane, size_t index)
{
	size_t count =
		tmk_array_count_upto(lane->marks, struct mark, index, index);
	const struct mark *mark =
		&g_array_index(lane->marks, struct mark, count - 1);

	return mark->offset + index - mark->index;
}

void tmk_etm_lane_damage(const struct tmk_etm_lane *lane,
			 const struct tmk_chunk *chunk, size_t index,
			 const char *what)
{
	struct tmk_stream stream = *chunk->stream;
	struct tmk_chunk seen = *chunk;

	stream.cpu = lane->cpu->cpu;
	seen.stream = &stream;
	seen.size += chunk->after;
	tmk_chunk_damage(&seen, tmk_etm_lane_offset(lane, index), what);
}

static void add_bytes(struct tmk_etm_lane *lane, const u8 *data, size_t size,
		      u64 offset)
{
	struct mark mark = { .offset = offset };

	if (!lane->open || !size)
		return;
	if (!lane->bytes) {
		lane->bytes = g_byte_array_new();
		lane->syncs = tmk_array_new(u64);
		lane->gaps = tmk_array_new(u64);
		lane->marks = tmk_array_new(struct mark);
	}
	mark.index = lane->bytes->len;
	g_array_append_val(lane->marks, mark);
	g_byte_array_append(lane->bytes, data, size);
}

static void add_gap(struct tmk_etm_lane *lane)
{
	u64 index;

	if (!lane->open || !lane->bytes)
		return;
	index = lane->bytes->len;
	g_array_append_val(lane->gaps, index);
}

/* The driver writes this over the oldest frame of a buffer that wrapped. */
static bool is_barrier(const u8 *frame)
{
	static const u8 word[] = { 0xff, 0xff, 0xff, 0x7f };

	return !memcmp(frame, word, sizeof(word)) &&
	       !memcmp(frame, frame + sizeof(word), FRAME_SIZE - sizeof(word));
}

/* An ID of nobody is most likely damage, which takes bytes from their lane. */
static void change_id(struct tmk_etm_lanes *lanes, u8 id, u64 offset)
{
	const struct tmk_chunk *chunk = lanes->chunk;

	if (TMK_ETM_IS_SOURCE_ID(id) && !lanes->lane[id].cpu &&
	    !lanes->strangers_expected) {
		add_gap(&lanes->lane[lanes->id]);
		if (!lanes->stranger_noted && offset < chunk->size)
			tmk_chunk_damage(
				chunk, offset,
				"trace under an ID that no CPU has is left out");
		lanes->stranger_noted = true;
	}
	lanes->id = id;
}

/*
 * An even byte is an ID if it is odd, and else data whose lowest bit is in the
 * frame's last byte. For an ID that bit says that it applies one byte later.
 */
static void add_frame(struct tmk_etm_lanes *lanes, const u8 *frame, u64 offset)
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
		if (frame[i] >> 1 != lanes->id) {
			add_bytes(&lanes->lane[lanes->id], data, size, offset);
			size = 0;
			change_id(lanes, frame[i] >> 1, offset + i);
		}
		if (has_next && !flag)
			data[size++] = frame[i + 1];
	}
	add_bytes(&lanes->lane[lanes->id], data, size, offset);
}

static void add_trace(struct tmk_etm_lanes *lanes, const u8 *data, size_t size,
		      u64 offset)
{
	if (!lanes->formatted) {
		add_bytes(lanes->lane, data, size, offset);
		return;
	}
	for (size_t at = 0; at + FRAME_SIZE <= size; at += FRAME_SIZE) {
		if (!is_barrier(data + at)) {
			add_frame(lanes, data + at, offset + at);
			continue;
		}
		for (int id = 0; id < TMK_ETM_IDS; id++)
			add_gap(&lanes->lane[id]);
		lanes->id = NO_ID;
		if (offset + at < lanes->chunk->size)
			tmk_note_loss(lanes->chunk->notes,
				      lanes->chunk->stream->cpu,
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

static void find_syncs(struct tmk_etm_lane *lane)
{
	static const u8 sync[TMK_ETM_SYNC_SIZE] = { [11] = 0x80 };
	const u8 *data = lane->bytes->data, *found;
	size_t size = lane->bytes->len;

	while ((found = memmem(data + lane->searched, size - lane->searched,
			       sync, sizeof(sync)))) {
		u64 index = found - data;

		g_array_append_val(lane->syncs, index);
		lane->searched = index + sizeof(sync);
	}
	lane->searched = MAX(lane->searched, tmk_minus(size, sizeof(sync) - 1));
}

static bool needs_more(struct tmk_etm_lane *lane, const struct tmk_chunk *chunk)
{
	size_t inside;

	if (!lane->own)
		return false;
	find_syncs(lane);
	inside = tmk_count_upto(lane->syncs->data, lane->syncs->len,
				sizeof(u64), 0, lane->own - 1);
	/* The chunk may end in the zeros of its only sync point. */
	if (!inside)
		return lane->searched < lane->own &&
		       !lane->bytes->data[lane->own - 1];
	if (lane->syncs->len >= inside + 2)
		return false;
	if (lane->bytes->len - lane->own < MAX_TAIL)
		return true;
	tmk_etm_lane_damage(
		lane, chunk, lane->bytes->len - 1,
		"no sync point for megabytes: the trace up to the next is left out");
	return false;
}

static bool close_full_lanes(struct tmk_etm_lanes *lanes)
{
	bool any_open = false;

	for (int id = 0; id < TMK_ETM_IDS; id++) {
		struct tmk_etm_lane *lane = &lanes->lane[id];

		lane->open = lane->open && needs_more(lane, lanes->chunk);
		any_open |= lane->open;
	}
	return any_open;
}

void tmk_etm_lanes_fill(struct tmk_etm_lanes *lanes,
			const struct tmk_chunk *chunk)
{
	u64 offset = chunk->size, end = chunk->size + chunk->after;
	u8 window[WINDOW_SIZE];

	lanes->chunk = chunk;
	lanes->id = lanes->formatted ? find_first_id(chunk) : NO_ID;
	for (int id = 0; id < TMK_ETM_IDS; id++)
		lanes->lane[id].open = lanes->lane[id].cpu;
	add_trace(lanes, chunk->data, chunk->size, 0);
	for (int id = 0; id < TMK_ETM_IDS; id++)
		if (lanes->lane[id].bytes)
			lanes->lane[id].own = lanes->lane[id].bytes->len;

	while (close_full_lanes(lanes) && offset < end) {
		size_t size = MIN(sizeof(window), end - offset);

		if (!read_window(chunk, chunk->position + offset, window, size))
			break;
		add_trace(lanes, window, size, offset);
		offset += size;
	}
}

void tmk_etm_lanes_clear(struct tmk_etm_lanes *lanes)
{
	for (int id = 0; id < TMK_ETM_IDS; id++) {
		struct tmk_etm_lane *lane = &lanes->lane[id];

		if (!lane->bytes)
			continue;
		g_byte_array_unref(lane->bytes);
		g_array_unref(lane->syncs);
		g_array_unref(lane->gaps);
		g_array_unref(lane->marks);
	}
	*lanes = (struct tmk_etm_lanes){};
}
