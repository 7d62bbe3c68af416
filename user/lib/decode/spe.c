// SPDX-License-Identifier: GPL-2.0-only
/* Arm's Statistical Profiling Extension: one record for each sampled operation. */
#include "decode/spe_sums.h"

#define ADDRESS_BITS 56
#define CONFIG_PHYSICAL_COUNTER BIT(2)

/* Bytes at a wrong offset may pass for one record, but not for several. */
#define RECORDS_TO_SYNC 4
/* After a long sum, the next is tried whenever so many more records have events. */
#define RECORDS_BETWEEN_SUMS 8
#define LONG_SUM 16

struct decoder {
	const struct tmk_chunk *chunk;
	struct tmk_spe_timing timing;
	struct tmk_span_cursor span;
	struct tmk_spe_layouts *known;
	struct tmk_spe_layout parsed;

	/* The records from @next to @count are yet to be added, and then those at @offset. */
	struct tmk_spe_record records[TMK_FLUSH_MIN];
	size_t next;
	size_t count;
	size_t offset;
	bool sums_pay; /* the last was long */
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

static inline void set_time(const struct tmk_spe_timing *t,
			    struct tmk_event *event)
{
	u16 cycles = event->op.latency[TMK_LATENCY_TOTAL];
	u64 late = tmk_spe_lateness(t, cycles);
	u64 time = 0, latest = TMK_TIME_MAX;

	if (event->has & TMK_HAS_COUNTER && t->flags) {
		time = tmk_clock_time(&t->clock, event->counter);
		latest = time;
		event->has |= t->flags;
	}
	if (!(event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) ||
	    tmk_spe_is_saturated(cycles))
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
	d->next = 0;
	d->count = 0;
	d->offset = 0;
	d->sums_pay = chunk->sums_samples;
	d->span = tmk_span_cursor(chunk);
	if (!cursor->cache[TMK_SOURCE_SPE])
		cursor->cache[TMK_SOURCE_SPE] =
			g_new0(struct tmk_spe_layouts, 1);
	d->known = cursor->cache[TMK_SOURCE_SPE];
	d->timing = (struct tmk_spe_timing){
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
	const struct tmk_spe_timing timing = d->timing;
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

/* Returns how many records are at hand, which is 0 at the end of the chunk. */
static size_t find_records(struct decoder *d)
{
	const struct tmk_chunk *chunk = d->chunk;

	while (d->next == d->count && d->offset < chunk->size) {
		d->next = 0;
		d->count = tmk_spe_recall(d->known, chunk->data, chunk->size,
					  &d->offset, d->records,
					  ARRAY_SIZE(d->records));
		if (d->count || d->offset == chunk->size)
			break;
		d->records[0] =
			(struct tmk_spe_record){ d->offset, &d->parsed };
		d->count = learn(d, d->offset);
		d->offset += d->parsed.size;
	}
	return d->count - d->next;
}

static bool find_run(const struct decoder *d,
		     const struct tmk_owner_cursor *cursor, u64 time,
		     struct tmk_sure_run *run)
{
	const struct tmk_filter *filter = d->chunk->filter;

	if (!d->timing.flags ||
	    !tmk_attributor_sure_run(&cursor->attributor, time, run))
		return false;
	if (tmk_filter_holds_until(filter, 0) != TMK_TIME_MAX)
		run->after = MAX(run->after, time);
	run->after = MAX(run->after, d->span.started);
	run->before = MIN(MIN(run->before, d->span.stopped),
			  tmk_filter_holds_until(filter, time));
	return run->after < MIN(run->before, INT64_MAX);
}

/* Makes one event of the next records, if they are in the run of the last, at @time. */
static void add_sum(struct decoder *d, struct tmk_owner_cursor *cursor,
		    u64 time)
{
	const struct tmk_stream *stream = d->chunk->stream;
	u64 period = stream->period ?: stream->unit->period;
	struct tmk_event sum = { .source = TMK_SOURCE_SPE, .cpu = stream->cpu };
	struct tmk_sure_run run;

	d->sums_pay = false;
	if (!find_run(d, cursor, time, &run))
		return;
	while (find_records(d) &&
	       d->records[d->count - 1].offset < d->span.end) {
		d->next += tmk_spe_sum(d->chunk, &d->timing, run,
				       d->records + d->next, d->count - d->next,
				       &sum);
		if (d->next < d->count)
			break;
	}
	d->sums_pay = sum.ops.count >= LONG_SUM;
	if (!sum.ops.count)
		return;
	sum.has |= TMK_IS_SUM | d->timing.flags | (period ? TMK_HAS_PERIOD : 0);
	sum.period = period * sum.ops.count;
	sum.time = run.after + 1;
	sum.earliest = sum.time;
	sum.latest = sum.time;
	cursor->events[cursor->count++] = sum;
}

static int spe_decode(const struct tmk_chunk *chunk,
		      struct tmk_owner_cursor *cursor)
{
	struct decoder d;
	int ret = 0;

	init_decoder(&d, chunk, cursor);
	while (!ret && find_records(&d)) {
		size_t count;
		u64 time;

		if (d.sums_pay)
			cursor->due = MIN(cursor->due,
					  cursor->count + RECORDS_BETWEEN_SUMS);
		count = MIN(d.count - d.next, cursor->due - cursor->count);
		add_records(&d, d.records + d.next, count, cursor);
		d.next += count;
		if (cursor->count < cursor->due ||
		    !tmk_owner_cursor_is_ready(cursor))
			continue;
		time = cursor->events[cursor->count - 1].time;
		ret = tmk_owner_cursor_flush(cursor);
		if (chunk->sums_samples)
			add_sum(&d, cursor, time);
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
