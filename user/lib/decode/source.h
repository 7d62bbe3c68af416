/* SPDX-License-Identifier: GPL-2.0-only */
/* A source turns one chunk of one kind of trace into events. */
#ifndef TMK_DECODE_SOURCE_H
#define TMK_DECODE_SOURCE_H

#include "decode/owner_cursor.h"
#include "model/clock.h"
#include "model/filter.h"
#include "model/trace.h"
#include "util/notes.h"

/* This many bytes after a chunk's data may be read, for wide loads. */
#define TMK_CHUNK_SLACK 64

/* Which events of flow may be added up to one. */
enum tmk_summing {
	TMK_SUMS_NEVER,
	TMK_SUMS_BY_FUNCTION,
	TMK_SUMS_BY_TASK,
};

/* A piece of a stream that can be decoded with no knowledge of the others. */
struct tmk_chunk {
	const struct tmk_stream *stream;
	u64 position;
	const u8 *data;
	size_t size;
	/* Bytes of the next chunk after those, if nothing is missing between. */
	size_t overlap;
	bool continues; /* the chunk before had these as its overlap */
	/* How much of the stream lies around it with nothing missing. */
	u64 before;
	u64 after;

	const struct tmk_clock *clock; /* NULL if stamps cannot be converted */
	u32 min_core_khz;
	u64 switch_ip; /* the instruction that changes current, or 0 */
	enum tmk_summing sums;
	bool sums_samples;
	const struct tmk_filter
		*filter; /* with those two: no sum crosses its times */
	bool by_call; /* an event ends at each call, return or indirect jump */
	bool by_block; /* one event for each block, and not for each function */
	bool by_inlined; /* the same, but only in code that has lines */
	bool ignores_context;
	struct tmk_notes *notes;
};

struct tmk_source_ops {
	/* The unit starts afresh with each span: no packet crosses from one. */
	bool spans_stand_alone;
	size_t chunk_size;
	size_t overlap;
	/* Optional: a setting for raw buffers. False if there is no such name. */
	bool (*configure)(struct tmk_unit *unit, const char *name, u64 value);
	/* Optional: fails for a unit whose trace cannot be decoded at all. */
	int (*check)(const struct tmk_unit *unit, struct tmk_error *err);
	/* Optional: whether the stream can hold the trace of other CPUs. */
	bool (*mixes_cpus)(const struct tmk_stream *stream);
	/* Optional: whether the stamps are the CPU's counter. Notes why not. */
	bool (*stamps_are_usable)(const struct tmk_unit *unit,
				  struct tmk_notes *notes);
	/* Where decoding can begin in bytes from mid-stream; @size if nowhere. */
	size_t (*find_sync)(const u8 *data, size_t size);
	/* Optional: the stamp at a sync point, so that --time can skip chunks. */
	bool (*first_stamp)(const u8 *data, size_t size, u64 *stamp);
	/* Damage is noted and stepped over. Only flushing the cursor can fail. */
	int (*decode)(const struct tmk_chunk *chunk,
		      struct tmk_owner_cursor *cursor);
	/* Optional: frees what decode() left in the cursor's cache. */
	void (*free_cache)(void *cache);
};

extern const struct tmk_source_ops tmk_spe_source;
extern const struct tmk_source_ops tmk_pt_source;
extern const struct tmk_source_ops tmk_etm_source;

/* NULL if this build lacks the library that it needs. */
const struct tmk_source_ops *tmk_source(enum tmk_source_id id);

void tmk_chunk_damage(const struct tmk_chunk *chunk, size_t offset,
		      const char *what);

/* Steps through the spans of a chunk. */
struct tmk_span_cursor {
	const struct tmk_chunk *chunk;
	size_t end; /* the offset in the chunk at which the times change */
	/* What the unit wrote there, it wrote between these. */
	u64 started;
	u64 stopped;
};

void tmk_span_seek(struct tmk_span_cursor *cursor, size_t offset);
/* For an event whose stamps lie outside its span. */
void tmk_span_contradict(const struct tmk_span_cursor *cursor,
			 struct tmk_event *event);

static inline struct tmk_span_cursor
tmk_span_cursor(const struct tmk_chunk *chunk)
{
	return (struct tmk_span_cursor){ .chunk = chunk };
}

/* Narrows the bounds of an event at @offset, which only grows. */
static inline void tmk_span_bound(struct tmk_span_cursor *cursor, size_t offset,
				  struct tmk_event *event)
{
	if (offset >= cursor->end)
		tmk_span_seek(cursor, offset);
	if (cursor->started <= event->latest &&
	    cursor->stopped >= event->earliest) {
		event->earliest = MAX(event->earliest, cursor->started);
		event->latest = MIN(event->latest, cursor->stopped);
	} else {
		tmk_span_contradict(cursor, event);
	}
}

#endif /* TMK_DECODE_SOURCE_H */
