/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sorts the bytes of a chunk of CoreSight trace by the CPU that wrote them.
 * OpenCSD's deformatter does not serve here. Its C API gives the bytes only to a
 * custom decoder that is registered for the whole process, and does not report an ID
 * that no byte follows, which is a sign of damage.
 */
#ifndef TMK_DECODE_ETM_DEMUX_H
#define TMK_DECODE_ETM_DEMUX_H

#include "decode/etm_unit.h"
#include "decode/source.h"

#define TMK_ETM_SYNC_SIZE 12

/*
 * One CPU's bytes. A chunk decodes the trace after each sync point that begins in
 * it, so the bytes go on past the chunk's end, as far as TMK_ETM_REACH says.
 */
struct tmk_cpu_stream {
	const struct tmk_etm_cpu *cpu; /* NULL if no CPU has its ID */
	GByteArray *bytes;
	size_t own; /* how many of them lie in the chunk */
	GArray *syncs; /* u64: where each sync point begins */
	GArray *gaps; /* u64: where bytes are missing */
	GArray *marks; /* where in the chunk they came from */
	size_t searched;
	bool open;
};

struct tmk_etm_demux {
	const struct tmk_chunk *chunk;
	bool formatted; /* otherwise all is in the first CPU stream */
	bool strangers_expected; /* an ID that no CPU has is no sign of damage */
	bool stranger_noted;
	u8 id;
	struct tmk_cpu_stream streams[TMK_ETM_IDS];
};

/* The caller has set the flags, and @cpu in every CPU stream. */
void tmk_etm_demux_fill(struct tmk_etm_demux *demux,
			const struct tmk_chunk *chunk);

/* Frees the bytes, and leaves all zero. */
void tmk_etm_demux_clear(struct tmk_etm_demux *demux);

/* About where in the chunk, or after it, the CPU stream's byte @index lies. */
u64 tmk_cpu_stream_offset(const struct tmk_cpu_stream *cpu_stream,
			  size_t index);

bool tmk_cpu_stream_is_padding(const struct tmk_cpu_stream *cpu_stream,
			       size_t begin, size_t end);

/* Notes damage at the CPU stream's byte @index, under the CPU stream's CPU. */
void tmk_cpu_stream_damage(const struct tmk_cpu_stream *cpu_stream,
			   const struct tmk_chunk *chunk, size_t index,
			   const char *what);

#endif /* TMK_DECODE_ETM_DEMUX_H */
