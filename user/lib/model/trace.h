/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the bytes of a hardware trace lie, and how the unit was set up. */
#ifndef TMK_MODEL_TRACE_H
#define TMK_MODEL_TRACE_H

#include "model/event.h"
#include "util/file.h"

/* An AUX_OUTPUT_HW_ID record. */
struct tmk_hardware_id {
	int cpu;
	u64 value;
};

struct tmk_unit {
	enum tmk_source_id source;
	/* The words of perf's AUXTRACE_INFO record. A raw buffer has none. */
	GArray *info;
	GArray *hardware_ids;
	const char *name; /* of the perf event, or NULL */
	u64 config; /* of that event */
	u64 period; /* SPE's sampling interval in that event, or 0 */
	bool has_unknown_bits; /* in its attributes */
	char cpuid[64]; /* as perf recorded it, or empty */
	u64 span_flags; /* the flags of all its spans together */
	bool may_pause; /* another event stops and starts it */
	bool user_only;
	bool snapshots;
};

/* Old files have fewer words; those that they lack read as zero. */
static inline u64 tmk_unit_word(const struct tmk_unit *unit, size_t index)
{
	return index < unit->info->len ? g_array_index(unit->info, u64, index) :
					 0;
}

static inline void tmk_unit_set_word(struct tmk_unit *unit, size_t index,
				     u64 value)
{
	g_array_set_size(unit->info, MAX(unit->info->len, index + 1));
	g_array_index(unit->info, u64, index) = value;
}

/* Bytes of a stream that lie together in a file. Positions count from the stream's start. */
struct tmk_extent {
	u64 position;
	u64 size;
	const struct tmk_file *file;
	u64 file_offset;
	u64 aux_offset; /* where the kernel's ring had it */
	u64 taken; /* the time of the sample that holds it, or 0 */
	bool continues; /* nothing is missing after the one before */
};

/* PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW, which older headers lack. */
#define TMK_SPAN_UNFORMATTED 0x100

/* What the unit wrote between being started and being stopped. */
struct tmk_span {
	u64 end; /* a position */
	u64 size;
	u64 time; /* of the stop, or 0 */
	u64 flags; /* PERF_AUX_FLAG_* */
};

/* The contents of one AUX ring, or one raw buffer. */
struct tmk_stream {
	const struct tmk_unit *unit;
	int cpu;
	u32 tid; /* the only thread that it can hold, or TMK_NO_ID */
	u64 period; /* if not 0, it overrides the unit's period */
	GArray *extents;
	GArray *spans;
};

struct tmk_stream *tmk_stream_create(const struct tmk_unit *unit, int cpu);
void tmk_stream_destroy(struct tmk_stream *stream);

/* Sets the extent's position. */
void tmk_stream_append(struct tmk_stream *stream, struct tmk_extent *extent);

/* The extent that holds @position, which must be inside the stream. */
const struct tmk_extent *tmk_stream_extent(const struct tmk_stream *stream,
					   u64 position);

int tmk_stream_read(const struct tmk_stream *stream, u64 position, void *to,
		    size_t size, struct tmk_error *err);

/* Whether any of @streams is PT or ETM. */
bool tmk_streams_have_flow(const GPtrArray *streams);

#endif /* TMK_MODEL_TRACE_H */
