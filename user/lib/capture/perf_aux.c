// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_aux.h"

#include <elf.h>

#include "capture/overlap.h"

#define KIND_PT 1
#define KIND_ETM 3
#define KIND_SPE 4

#define PT_INFO_SHIFT 1
#define PT_INFO_MULT 2
#define PT_INFO_ZERO 3
#define PT_INFO_HAS_ZERO 4
#define PT_INFO_SNAPSHOT 8
#define ETM_INFO_SNAPSHOT 2

#define AUXTRACE_ALIGN 8

/* An AUX record, before it is known where its bytes lie. */
struct ring_span {
	int cpu;
	u32 tid;
	u64 offset;
	u64 period;
	struct tmk_span span;
};

void tmk_perf_aux_init(struct tmk_perf_aux *aux, struct tmk_perf_file *perf,
		       struct tmk_unit *unit, GPtrArray *streams)
{
	*aux = (struct tmk_perf_aux){
		.perf = perf,
		.unit = unit,
		.streams = streams,
		.by_ring = g_hash_table_new(NULL, NULL),
		.spans = tmk_array_new(struct ring_span),
	};
}

void tmk_perf_aux_deinit(struct tmk_perf_aux *aux)
{
	g_hash_table_unref(aux->by_ring);
	g_array_unref(aux->spans);
}

enum tmk_source_id tmk_perf_aux_source(u32 kind)
{
	return kind == KIND_PT	? TMK_SOURCE_PT :
	       kind == KIND_ETM ? TMK_SOURCE_ETM :
	       kind == KIND_SPE ? TMK_SOURCE_SPE :
				  TMK_SOURCES;
}

bool tmk_perf_aux_add_info(struct tmk_perf_aux *aux, struct tmk_cursor body)
{
	aux->has_info = true;
	aux->unit->source = tmk_perf_aux_source(tmk_take_u64(&body));
	g_array_set_size(aux->unit->info, 0);
	while (body.left >= sizeof(u64)) {
		u64 word = tmk_take_u64(&body);

		g_array_append_val(aux->unit->info, word);
	}
	return !body.overrun;
}

static void *ring_key(int cpu, u32 tid)
{
	return GSIZE_TO_POINTER(cpu == TMK_NO_CPU ? BIT(32) | tid : (u64)cpu);
}

static struct tmk_stream *get_stream(struct tmk_perf_aux *aux, int cpu, u32 tid)
{
	void *key = ring_key(cpu, tid);
	struct tmk_stream *stream = g_hash_table_lookup(aux->by_ring, key);
	struct tmk_ids ids = { TMK_NO_ID, tid };

	if (stream)
		return stream;
	stream = tmk_stream_create(aux->unit, cpu);
	g_ptr_array_add(aux->streams, stream);
	g_hash_table_insert(aux->by_ring, key, stream);
	/* Children inherit an event, unless its ring is tied to no CPU. */
	if (cpu == TMK_NO_CPU) {
		stream->tid = tid;
	} else if (tid && tid != TMK_NO_ID) {
		aux->perf->sideband->traces_tasks = true;
		g_hash_table_add(aux->perf->sideband->traced, tmk_ids_key(ids));
	}
	return stream;
}

bool tmk_perf_aux_add_data(struct tmk_perf_aux *aux,
			   const struct tmk_file *file,
			   const struct tmk_perf_record *record)
{
	struct tmk_extent *last, extent = {
		.size = record->payload_size,
		.file = file,
		.file_offset = record->payload_offset,
	};
	struct tmk_cursor body = record->body;
	struct tmk_stream *stream;
	u32 tid;
	s32 cpu;

	tmk_take_u64(&body); /* size */
	extent.aux_offset = tmk_take_u64(&body);
	tmk_take(&body, sizeof(u64) + sizeof(u32)); /* reference, index */
	tid = tmk_take_u32(&body);
	cpu = (s32)tmk_take_u32(&body);
	if (body.overrun ||
	    tmk_check_cpu(aux->perf->notes, file->name, cpu) != cpu)
		return false;

	stream = get_stream(aux, cpu, tid);
	last = tmk_array_last(stream->extents, struct tmk_extent);
	/* Only the next offset shows how much of a payload was padding. */
	if (last && extent.aux_offset > last->aux_offset &&
	    last->aux_offset + last->size - extent.aux_offset <
		    AUXTRACE_ALIGN) {
		last->size = extent.aux_offset - last->aux_offset;
		extent.continues = true;
	}
	tmk_stream_append(stream, &extent);
	aux->perf->sideband->events++;
	return true;
}

void tmk_perf_aux_add_sample(struct tmk_perf_aux *aux,
			     const struct tmk_file *file,
			     const struct tmk_perf_record *record,
			     const struct tmk_perf_sample *sample)
{
	struct tmk_extent extent = { .size = sample->aux.left,
				     .file = file,
				     .taken = sample->time };

	if (!extent.size)
		return;
	extent.file_offset =
		record->body_offset + (sample->aux.pos - record->body.pos);
	tmk_stream_append(get_stream(aux, sample->cpu,
				     sample->per_thread ? sample->ids.tid :
							  TMK_NO_ID),
			  &extent);
	aux->unit->snapshots = true;
}

static u64 period_of(const struct tmk_perf_event *event)
{
	if (!event || event->attr.freq || event->attr.type < PERF_TYPE_MAX)
		return 0;
	return event->attr.sample_period;
}

bool tmk_perf_aux_add_span(struct tmk_perf_aux *aux, struct tmk_cursor body,
			   const struct tmk_perf_sample *trailer)
{
	struct ring_span ring = {
		.cpu = trailer->cpu,
		.tid = trailer->ids.tid,
		.period = period_of(trailer->event),
		.span.time = trailer->time,
	};
	struct tmk_notes *notes = aux->perf->notes;
	u64 flags;

	ring.offset = tmk_take_u64(&body);
	ring.span.size = tmk_take_u64(&body);
	flags = tmk_take_u64(&body);
	ring.span.flags = flags;
	if (body.overrun)
		return false;

	tmk_note_loss(notes, ring.cpu, "trace spans flagged TRUNCATED",
		      !!(flags & PERF_AUX_FLAG_TRUNCATED));
	tmk_note_loss(notes, ring.cpu, "trace spans flagged PARTIAL",
		      !!(flags & PERF_AUX_FLAG_PARTIAL));
	tmk_note_loss(
		notes, ring.cpu,
		aux->unit->source == TMK_SOURCE_ETM ?
			"gaps where TRBE wrapped (spans flagged COLLISION)" :
			"trace spans flagged COLLISION",
		!!(flags & PERF_AUX_FLAG_COLLISION));
	aux->unit->span_flags |= flags;
	if (flags & PERF_AUX_FLAG_OVERWRITE)
		aux->unit->snapshots = true;
	g_array_append_val(aux->spans, ring);
	aux->perf->sideband->events++;
	return true;
}

bool tmk_perf_aux_add_id(struct tmk_perf_aux *aux, struct tmk_cursor body,
			 const struct tmk_perf_sample *trailer)
{
	struct tmk_hardware_id id = { trailer->cpu, tmk_take_u64(&body) };

	if (!body.overrun)
		g_array_append_val(aux->unit->hardware_ids, id);
	aux->perf->sideband->events++;
	return !body.overrun;
}

bool tmk_perf_aux_add_error(struct tmk_perf_aux *aux, struct tmk_cursor body)
{
	struct tmk_perf_gap gap = {};

	tmk_copy_padded(body, (u8 *)&gap + sizeof(gap.header),
			sizeof(gap) - sizeof(gap.header) - 1);
	if (gap.type == TMK_GAP_TYPE && gap.code == TMK_GAP_CODE)
		tmk_note_loss(aux->perf->notes, gap.cpu, gap.text, 1);
	aux->perf->sideband->events++;
	return true;
}

/* Ring offsets only grow, so the extents are sorted by them. */
static bool place_span(struct tmk_stream *stream, const struct ring_span *ring)
{
	const struct tmk_span *last =
		tmk_array_last(stream->spans, struct tmk_span);
	size_t count = tmk_array_count_upto(
		stream->extents, struct tmk_extent, aux_offset,
		ring->offset + ring->span.size - !!ring->span.size);
	struct tmk_span span = ring->span;
	const struct tmk_extent *extent;
	u64 inside;

	if (!count)
		return false;
	extent = &g_array_index(stream->extents, struct tmk_extent, count - 1);
	inside = ring->offset + span.size - extent->aux_offset;
	if (tmk_minus(ring->offset, extent->aux_offset) >= extent->size &&
	    span.size)
		return false;
	span.end = extent->position + MIN(inside, extent->size);
	if (!last || last->end <= span.end)
		g_array_append_val(stream->spans, span);
	return true;
}

static struct tmk_stream *find_stream(const struct tmk_perf_aux *aux,
				      const struct ring_span *ring)
{
	return g_hash_table_lookup(aux->by_ring, ring_key(ring->cpu, ring->tid)) ?:
		       g_hash_table_lookup(aux->by_ring,
					   ring_key(TMK_NO_CPU, ring->tid));
}

/* Each kind of core has an SPE event of its own, which its AUX records name. */
static void set_periods(struct tmk_perf_aux *aux)
{
	const struct ring_span *ring;

	tmk_array_for_each(ring, aux->spans) {
		struct tmk_stream *stream = find_stream(aux, ring);

		if (stream && ring->period)
			stream->period = ring->period;
	}
}

static void place_spans(struct tmk_perf_aux *aux)
{
	const struct ring_span *ring;

	tmk_array_for_each(ring, aux->spans) {
		struct tmk_stream *stream = find_stream(aux, ring);

		if ((!stream || !place_span(stream, ring)) && ring->span.size)
			tmk_note_loss(aux->perf->notes, ring->cpu,
				      "trace spans that are not in the file",
				      1);
	}
}

/* SPE flags a COLLISION for a sample that it left out, and TRBE for lost trace. */
static bool ends_in_gap(const struct tmk_unit *unit, u64 flags)
{
	return flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL) ||
	       (flags & PERF_AUX_FLAG_COLLISION &&
		unit->source == TMK_SOURCE_ETM);
}

/* Lists the ring offsets of each stream's gaps. In snapshot mode, AUX records give the end. */
static GHashTable *find_gaps(const struct tmk_perf_aux *aux)
{
	GHashTable *gaps = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)g_array_unref);
	const struct ring_span *ring;

	tmk_array_for_each(ring, aux->spans) {
		struct tmk_stream *stream = find_stream(aux, ring);

		if (!stream || !ends_in_gap(aux->unit, ring->span.flags))
			continue;
		if (!g_hash_table_contains(gaps, stream))
			g_hash_table_insert(gaps, stream, tmk_array_new(u64));
		g_array_append_vals(g_hash_table_lookup(gaps, stream),
				    &ring->offset, 1);
	}
	return gaps;
}

/* The size of the ring, if @stream has offsets that wrap at it. */
static u64 find_lap(const struct tmk_stream *stream, u64 highest_offset)
{
	const struct tmk_extent *extent;
	u64 most = highest_offset;

	tmk_array_for_each(extent, stream->extents)
		most = MAX(most, MAX(extent->aux_offset, extent->size));
	return BIT(MIN(g_bit_storage(tmk_minus(most, 1)), 63));
}

static int join_snapshots(struct tmk_perf_aux *aux, struct tmk_error *err)
{
	g_autoptr(GHashTable) gaps = find_gaps(aux);
	const struct ring_span *ring;
	u64 highest_offset = 0;

	tmk_array_for_each(ring, aux->spans)
		highest_offset = MAX(highest_offset, ring->offset);
	for (unsigned int i = 0; i < aux->streams->len; i++) {
		struct tmk_stream *stream = aux->streams->pdata[i];
		GArray *offsets = g_hash_table_lookup(gaps, stream);
		u64 lap = find_lap(stream, highest_offset);

		if (tmk_stream_drop_overlaps(stream, err))
			return -EIO;
		if (!offsets)
			continue;
		g_array_sort(offsets, tmk_compare_u64);
		tmk_stream_add_gaps(stream, offsets, lap);
	}
	return 0;
}

static bool is_trace_event(const struct tmk_unit *unit, u32 type)
{
	switch (unit->source) {
	case TMK_SOURCE_ETM:
		return type == tmk_unit_word(unit, 1) >> 32;
	case TMK_SOURCE_SPE:
		return type == tmk_unit_word(unit, unit->info->len > 2 ? 2 : 0);
	default:
		return type == tmk_unit_word(unit, 0);
	}
}

static void describe_unit(struct tmk_perf_aux *aux)
{
	struct tmk_sideband *sideband = aux->perf->sideband;
	struct tmk_unit *unit = aux->unit;

	for (unsigned int i = 0; i < aux->perf->events->len; i++) {
		struct tmk_perf_event *event = aux->perf->events->pdata[i];

		if (is_trace_event(unit, event->attr.type)) {
			event->original.is_trace = !event->has_samples;
			unit->name = event->name;
			unit->config = event->attr.config;
			unit->period = period_of(event);
			unit->has_unknown_bits = event->has_unknown_bits;
			unit->user_only = event->attr.exclude_kernel;
			break;
		}
	}
	if (unit->has_unknown_bits) {
		sideband->trace_is_unbounded = true;
		tmk_note(
			aux->perf->notes,
			"%s has attributes that this tidemark does not know, so where the trace stops and starts is no evidence",
			unit->name);
	}
	unit->may_pause = aux->perf->has_aux_actions || unit->has_unknown_bits;
	g_strlcpy(unit->cpuid, aux->perf->cpuid ?: "", sizeof(unit->cpuid));
	sideband->machine = unit->source == TMK_SOURCE_PT ? EM_X86_64 :
							    EM_AARCH64;
	if (unit->source == TMK_SOURCE_ETM)
		unit->snapshots |= !!tmk_unit_word(unit, ETM_INFO_SNAPSHOT);
	if (unit->source != TMK_SOURCE_PT)
		return;
	unit->snapshots |= !!tmk_unit_word(unit, PT_INFO_SNAPSHOT);
	if (!sideband->clock.known && tmk_unit_word(unit, PT_INFO_HAS_ZERO))
		tmk_clock_set_perf(&sideband->clock,
				   tmk_unit_word(unit, PT_INFO_SHIFT),
				   tmk_unit_word(unit, PT_INFO_MULT),
				   tmk_unit_word(unit, PT_INFO_ZERO));
}

int tmk_perf_aux_finish(struct tmk_perf_aux *aux, struct tmk_error *err)
{
	if (aux->streams->len && !aux->has_info)
		return tmk_fail(
			err, EBADMSG,
			"%s: holds trace, but no AUXTRACE_INFO record to say of what kind",
			aux->perf->name);
	if (aux->streams->len && aux->unit->source == TMK_SOURCES)
		return tmk_fail(
			err, ENOTSUP,
			"%s: its trace is not Arm SPE, CoreSight or Intel PT",
			aux->perf->name);
	if (aux->has_info && aux->unit->source != TMK_SOURCES)
		describe_unit(aux);
	if (aux->unit->source == TMK_SOURCE_SPE)
		set_periods(aux);
	if (aux->unit->snapshots)
		return join_snapshots(aux, err);
	place_spans(aux);
	return 0;
}
