// SPDX-License-Identifier: GPL-2.0-only
/* Arm's Statistical Profiling Extension: one record for each sampled operation. */
#include "base/cursor.h"
#include "source/source.h"

#define HEADER_PAD 0x00
#define HEADER_END 0x01
#define HEADER_TIMESTAMP 0x71
#define IS_EXTENDED(header) (((header)&0xfc) == 0x20)
#define HAS_PAYLOAD(header) ((header) >= 0x40 && (header) < 0xc0)
#define IS_EVENTS(header) (((header)&0xcf) == 0x42)
#define IS_DATA_SOURCE(header) (((header)&0xcf) == 0x43)
#define IS_OPERATION(header) (((header)&0xfc) == 0x48)
#define IS_CONTEXT(header) (((header)&0xfc) == 0x64)
#define IS_COUNTER(header) (((header)&0xf8) == 0x98)
#define IS_ADDRESS(header) (((header)&0xf8) == 0xb0)
#define PAYLOAD_SIZE(header) (1U << ((header) >> 4 & 3))

#define CONTEXT_EL2 1
#define ADDRESS_BITS 56
#define CONFIG_PHYSICAL_COUNTER BIT(2)

/* Latency counters have 12 or 16 bits, and stay at their maximum. */
#define IS_SATURATED(cycles) ((cycles) == 0xfff || (cycles) == 0xffff)

/* Bytes at a wrong offset may pass for one record, but not for several. */
#define RECORDS_TO_SYNC 4

enum outcome {
	WHOLE,
	BROKEN,
	CUT,
	NOTHING
};

static u64 extend(u64 payload)
{
	return (s64)(payload << (64 - ADDRESS_BITS)) >> (64 - ADDRESS_BITS);
}

static void set_address(struct tmk_event *event, unsigned int index,
			u64 payload)
{
	if (index == 0) {
		event->has |= TMK_HAS_IP;
		event->level = payload >> 61 & 3;
		event->ip = extend(payload);
		/* A kernel runs in the upper half; KVM's own code may not. */
		event->mode = !event->level   ? TMK_MODE_USER :
			      event->ip >> 63 ? TMK_MODE_KERNEL :
						TMK_MODE_GUEST;
	} else if (index < TMK_ADDRESSES) {
		event->has |= TMK_HAS_ADDRESS(index);
		event->address[index] =
			index == TMK_ADDRESS_PHYSICAL ?
				payload & (BIT(ADDRESS_BITS) - 1) :
				extend(payload);
	}
}

/* Returns false for a packet that a record has only once, seen again. */
static bool apply(struct tmk_event *event, u8 header, unsigned int index,
		  u64 payload)
{
	u32 had = event->has;

	if (IS_ADDRESS(header)) {
		set_address(event, index, payload);
		return index || !(had & TMK_HAS_IP);
	}
	if (IS_COUNTER(header) && index < TMK_LATENCIES) {
		event->has |= TMK_HAS_LATENCY(index);
		event->latency[index] = payload;
	} else if (IS_OPERATION(header)) {
		event->has |= TMK_HAS_OPERATION;
		event->operation = (header & 3) << 8 | payload;
	} else if (IS_EVENTS(header)) {
		event->has |= TMK_HAS_EVENTS;
		event->events = payload;
	} else if (IS_DATA_SOURCE(header)) {
		event->has |= TMK_HAS_DATA_SOURCE;
		event->data_source = payload;
	} else if (IS_CONTEXT(header)) {
		/* With both, EL2's is the host's. */
		if ((header & 3) == CONTEXT_EL2 || !(had & TMK_HAS_CONTEXT))
			event->context = payload;
		event->has |= TMK_HAS_CONTEXT;
	} else if (header == HEADER_TIMESTAMP) {
		event->has |= TMK_HAS_COUNTER;
		event->counter = payload;
	}
	return true;
}

/* Leaves @c after the record's last packet, or where the next record begins. */
static enum outcome parse_record(struct tmk_cursor *c, struct tmk_event *event)
{
	bool begun = false, broken = false;

	event->has = 0;
	while (c->left) {
		struct tmk_cursor start = *c;
		u8 header = tmk_take_uint(c, 1);
		unsigned int index = 0;
		u64 payload;

		if (header == HEADER_PAD)
			continue;
		if (IS_EXTENDED(header)) {
			index = (header & 3) << 3;
			header = tmk_take_uint(c, 1);
			/* The old alignment packet; padding follows it. */
			if (header == HEADER_PAD)
				continue;
			broken |= !IS_ADDRESS(header) && !IS_COUNTER(header);
		}
		if (header == HEADER_END && !begun)
			continue;
		begun = true;
		if (HAS_PAYLOAD(header)) {
			payload = tmk_take_uint(c, PAYLOAD_SIZE(header));
			if (c->overrun)
				break;
			if (!apply(event, header, index | (header & 7),
				   payload)) {
				*c = start;
				return BROKEN;
			}
		} else if (header != HEADER_END) {
			broken = true;
		}
		if (header == HEADER_END || header == HEADER_TIMESTAMP)
			return !broken && event->has & TMK_HAS_IP ? WHOLE :
								    BROKEN;
	}
	return begun ? CUT : NOTHING;
}

/* Parsing falls into step by itself, so skip records until it surely has. */
static size_t spe_find_sync(const u8 *data, size_t size)
{
	struct tmk_cursor c = tmk_cursor(data, size);
	struct tmk_event event;
	int whole = 0;

	while (c.left && whole < RECORDS_TO_SYNC)
		whole = parse_record(&c, &event) == WHOLE ? whole + 1 : 0;
	return size - c.left;
}

/*
 * The stamp is taken at some moment between selecting the operation and
 * finishing it, and only the total latency says how far apart those were.
 */
static void set_time(const struct tmk_chunk *chunk, u64 ns_per_cycle_q16,
		     struct tmk_event *event)
{
	u16 cycles = event->latency[TMK_LATENCY_TOTAL];

	event->time = tmk_clock_time(chunk->clock, event->counter);
	event->has |= TMK_HAS_BOUNDS |
		      (chunk->clock->is_perf ? TMK_HAS_TIME : 0);
	event->latest = event->time;
	if (event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL) &&
	    !IS_SATURATED(cycles))
		event->earliest =
			tmk_minus(event->time,
				  (cycles * ns_per_cycle_q16 + 0xffff) >> 16);
}

static void complete(const struct tmk_chunk *chunk, u64 ns_per_cycle_q16,
		     struct tmk_event *event)
{
	event->source = TMK_SOURCE_SPE;
	event->cpu = chunk->stream->cpu;
	event->link = TMK_LINK_NONE;
	event->time = 0;
	event->earliest = 0;
	event->latest = TMK_TIME_MAX;
	if (event->has & TMK_HAS_EVENTS && !(event->events & TMK_EVENT_RETIRED))
		event->has |= TMK_IS_SPECULATIVE;
	if (event->has & TMK_HAS_COUNTER && chunk->clock)
		set_time(chunk, ns_per_cycle_q16, event);
}

static int spe_decode(const struct tmk_chunk *chunk, struct tmk_batch *batch)
{
	u64 ns_per_cycle_q16 = (1000000ULL << 16) / chunk->min_core_khz;
	struct tmk_cursor c = tmk_cursor(chunk->data, chunk->size);
	struct tmk_span_cursor span = tmk_span_cursor(chunk);
	int ret = 0;

	while (c.left && !ret) {
		struct tmk_event *event = &batch->events[batch->count];
		size_t offset = chunk->size - c.left;

		switch (parse_record(&c, event)) {
		case WHOLE:
			complete(chunk, ns_per_cycle_q16, event);
			tmk_span_bound(&span, offset, event);
			if (++batch->count == TMK_BATCH_SIZE)
				ret = batch->flush(batch);
			break;
		case BROKEN:
			tmk_chunk_damage(chunk, offset,
					 "a damaged SPE record is left out");
			break;
		case CUT:
			tmk_chunk_damage(
				chunk, offset,
				"an SPE record that is cut short is left out");
			break;
		case NOTHING:
			break;
		}
	}
	return ret;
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
	.decode = spe_decode,
};
