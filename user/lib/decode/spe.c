// SPDX-License-Identifier: GPL-2.0-only
/* Arm's Statistical Profiling Extension: one record for each sampled operation. */
#include "decode/source.h"
#include "decode/spe_recall.h"

#define ADDRESS_BITS 56
#define CONFIG_PHYSICAL_COUNTER BIT(2)

/* Latency counters have 12 or 16 bits, and stay at their maximum. */
#define IS_SATURATED(cycles) ((cycles) == 0xfff || (cycles) == 0xffff)

/* Bytes at a wrong offset may pass for one record, but not for several. */
#define RECORDS_TO_SYNC 4

struct timing {
	struct tmk_clock clock;
	u64 ns_per_cycle_q16;
	u32 flags;
};

struct decoder {
	const struct tmk_chunk *chunk;
	struct timing timing;
	struct tmk_span_cursor span;
	struct tmk_spe_layouts *known;
	struct tmk_spe_layout parsed;
};

/*
 * Indexed by privilege and by the half of the address space. Linux runs in the upper
 * half, and firmware and KVM's EL2 code in the lower.
 */
static const u8 modes[2][2] = {
	{ TMK_MODE_USER, TMK_MODE_USER },
	{ TMK_MODE_FIRMWARE, TMK_MODE_KERNEL },
};

static u64 extend(u64 payload)
{
	return (s64)(payload << (64 - ADDRESS_BITS)) >> (64 - ADDRESS_BITS);
}

#define FIELD(field) tmk_spe_field(layout, record, field)

static inline void read_record(const struct tmk_spe_layout *layout,
			       const u8 *record, u32 wanted,
			       struct tmk_event *event)
{
	u64 pc = FIELD(TMK_SPE_ADDRESS);
	u64 events = FIELD(TMK_SPE_EVENTS) & layout->events_mask;
	bool speculative = layout->events_mask & ~events & TMK_EVENT_RETIRED;
	u8 level = pc >> 61 & 3;

	event->has = (layout->has & wanted) |
		     (speculative ? TMK_IS_SPECULATIVE : 0);
	event->ip = extend(pc);
	event->level = level;
	event->mode = modes[!!level][extend(pc) >> 63];
	event->op.events = events;
	event->context = FIELD(TMK_SPE_CONTEXT);
	event->counter = FIELD(TMK_SPE_TIMESTAMP);
#pragma GCC unroll 3
	for (int i = 0; i < TMK_LATENCIES; i++)
		event->op.latency[i] = FIELD(TMK_SPE_LATENCY + i);
	event->op.data_source = FIELD(TMK_SPE_DATA_SOURCE) &
				layout->data_source_mask;
	event->op.operation = layout->operation_class |
			      (u8)FIELD(TMK_SPE_OPERATION);
#pragma GCC unroll 4
	for (int i = 1; i < TMK_ADDRESSES; i++)
		event->op.address[i] = extend(FIELD(TMK_SPE_ADDRESS + i));
	event->op.address[TMK_ADDRESS_PHYSICAL] &= BIT(ADDRESS_BITS) - 1;
}

/*
 * The stamp is taken at some moment between selecting the operation and
 * finishing it, and only the total latency says how far apart those were.
 */
static inline void set_time(const struct timing *t, struct tmk_event *event)
{
	u16 cycles = event->op.latency[TMK_LATENCY_TOTAL];
	u64 late = (cycles * t->ns_per_cycle_q16 + 0xffff) >> 16;
	u64 time = 0, latest = TMK_TIME_MAX;

	if (event->has & TMK_HAS_COUNTER && t->flags) {
		time = tmk_clock_time(&t->clock, event->counter);
		latest = time;
		event->has |= t->flags;
	}
	if (!(event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) ||
	    IS_SATURATED(cycles))
		late = time;
	event->time = time;
	event->earliest = tmk_minus(time, late);
	event->latest = latest;
}

/* Returns whether there is a whole record. */
static bool learn(struct decoder *d, size_t offset)
{
	const struct tmk_chunk *chunk = d->chunk;

	switch (tmk_spe_parse(tmk_cursor(chunk->data + offset,
					 chunk->size - offset),
			      &d->parsed)) {
	case TMK_SPE_WHOLE:
		tmk_spe_remember(d->known, &d->parsed);
		return true;
	case TMK_SPE_BROKEN:
		tmk_chunk_damage(chunk, offset,
				 "a damaged SPE record is left out");
		break;
	case TMK_SPE_CUT:
		tmk_chunk_damage(chunk, offset,
				 "an SPE record that is cut short is left out");
		break;
	case TMK_SPE_NOTHING:
		break;
	}
	return false;
}

static void init_decoder(struct decoder *d, const struct tmk_chunk *chunk,
			 struct tmk_owner_cursor *cursor)
{
	d->chunk = chunk;
	d->span = tmk_span_cursor(chunk);
	if (!cursor->cache[TMK_SOURCE_SPE])
		cursor->cache[TMK_SOURCE_SPE] =
			g_new0(struct tmk_spe_layouts, 1);
	d->known = cursor->cache[TMK_SOURCE_SPE];
	d->timing = (struct timing){
		.ns_per_cycle_q16 = (1000000ULL << 16) / chunk->min_core_khz,
	};
	if (chunk->clock) {
		d->timing.clock = *chunk->clock;
		d->timing.flags = TMK_HAS_BOUNDS |
				  (chunk->clock->is_perf ? TMK_HAS_TIME : 0);
	}
}

/* Several short loops are faster than one, as the CPU overlaps more records. */
static void add_records(struct decoder *d, const struct tmk_spe_record *records,
			size_t count, struct tmk_owner_cursor *cursor)
{
	struct tmk_event *events = cursor->events + cursor->count;
	const struct timing timing = d->timing;
	u32 wanted = ~(d->chunk->ignores_context ? TMK_HAS_CONTEXT : 0);
	const u8 *data = d->chunk->data;
	const struct tmk_stream *stream = d->chunk->stream;
	u64 period = stream->period ?: stream->unit->period;
	int cpu = stream->cpu;

	for (size_t i = 0; i < count; i++) {
		read_record(records[i].layout, data + records[i].offset, wanted,
			    &events[i]);
		events[i].source = TMK_SOURCE_SPE;
		events[i].link = TMK_LINK_NONE;
		events[i].cpu = cpu;
		events[i].has |= period ? TMK_HAS_PERIOD : 0;
		events[i].period = period;
	}
	for (size_t i = 0; i < count; i++) {
		set_time(&timing, &events[i]);
		tmk_span_bound(&d->span, records[i].offset, &events[i]);
	}
	cursor->count += count;
}

static int spe_decode(const struct tmk_chunk *chunk,
		      struct tmk_owner_cursor *cursor)
{
	struct tmk_spe_record records[TMK_FLUSH_MIN];
	struct decoder d;
	int ret = 0;

	init_decoder(&d, chunk, cursor);
	for (size_t offset = 0; offset < chunk->size && !ret;) {
		size_t most = MIN(cursor->due - cursor->count, TMK_FLUSH_MIN);
		size_t count = tmk_spe_recall(d.known, chunk->data, chunk->size,
					      &offset, records, most);

		if (!count && offset < chunk->size) {
			records[0] =
				(struct tmk_spe_record){ offset, &d.parsed };
			count = learn(&d, offset);
			offset += d.parsed.size;
		}
		add_records(&d, records, count, cursor);
		if (cursor->count == cursor->due &&
		    tmk_owner_cursor_is_ready(cursor))
			ret = tmk_owner_cursor_flush(cursor);
	}
	return ret;
}

/* Parsing falls into step by itself, so skip records until it surely has. */
static size_t spe_find_sync(const u8 *data, size_t size)
{
	struct tmk_spe_layout layout;
	size_t offset = 0;

	for (int whole = 0; offset < size && whole < RECORDS_TO_SYNC;
	     offset += layout.size)
		whole = tmk_spe_parse(tmk_cursor(data + offset, size - offset),
				      &layout) == TMK_SPE_WHOLE ?
				whole + 1 :
				0;
	return offset;
}

static bool spe_first_stamp(const u8 *data, size_t size, u64 *stamp)
{
	struct tmk_cursor c = tmk_cursor(data, size);
	struct tmk_spe_layout layout;

	if (tmk_spe_parse(c, &layout) != TMK_SPE_WHOLE ||
	    !(layout.has & TMK_HAS_COUNTER))
		return false;
	tmk_take(&c, layout.offsets[TMK_SPE_TIMESTAMP]);
	*stamp = tmk_take_u64(&c);
	return true;
}

static bool spe_stamps_are_usable(const struct tmk_unit *unit,
				  struct tmk_notes *notes)
{
	if (!(unit->config & CONFIG_PHYSICAL_COUNTER))
		return true;
	tmk_note(
		notes,
		"SPE ran with pct_enable=1: its stamps may be offset from all others, so only context packets can name owners");
	return false;
}

const struct tmk_source_ops tmk_spe_source = {
	.spans_stand_alone = true,
	.chunk_size = 256 << 10,
	.stamps_are_usable = spe_stamps_are_usable,
	.find_sync = spe_find_sync,
	.first_stamp = spe_first_stamp,
	.decode = spe_decode,
	.free_cache = g_free,
};
