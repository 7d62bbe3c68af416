// SPDX-License-Identifier: GPL-2.0-only
/* Intel Processor Trace: what ran, and whose cycles they were, step by step. */
#include "decode/pt_filter.h"
#include "decode/pt_shortcut.h"

/*
 * A time worked out from MTC packets can be ahead of the next TSC packet. perf
 * allows as many ticks for that.
 */
#define MAX_SLIP 0x10000
#define TSC_BITS 56

enum state {
	OFF, /* the unit traces nothing */
	WALKING,
	BLIND, /* code is missing, so only addresses tell what runs */
	LOST, /* decoding goes on at the next address in the trace */
	BROKEN, /* decoding goes on at the next PSB */
};

struct cache {
	struct tmk_pt_cache blocks;
	struct tmk_pt_step steps[TMK_PT_MAX_STEPS + 1];
};

struct decoder {
	struct tmk_pt_walker walker;
	struct tmk_flow *flow;
	struct tmk_pt_reader reader;
	enum state state;
	bool interrupted; /* the next address is not that of a branch */
	bool just_synced;
	bool just_overflowed;
	bool may_be_off; /* in spite of the FUP that came after an overflow */
	bool finished;
	size_t end; /* the offset of the last step to take, once that is known */
	u64 reached; /* an address that the code ran to and the walk has not, or 0 */
	u64 counted; /* how many of the next timed step's cycles are counted */

	struct tmk_stamps stamps; /* on either side of the steps at hand */
	struct tmk_stamps told; /* those that tmk_flow_time() was last given */
	bool told_is_stale;
};

static void tell_time(struct decoder *d, const struct tmk_pt_step *step)
{
	tmk_flow_time(d->flow, &d->told, step->offset);
}

/* The code before a step began at the previous step, so only the later stamp moves. */
static void widen_time(struct decoder *d, const struct tmk_pt_step *step)
{
	if (!d->told_is_stale && step->offset < d->flow->span.end)
		return;
	d->told.has_after = d->stamps.has_after;
	d->told.after = d->stamps.after;
	d->told.slack_ns = MAX(d->told.slack_ns, d->stamps.slack_ns);
	tell_time(d, step);
}

static void narrow_time(struct decoder *d, const struct tmk_pt_step *step)
{
	if (!d->told_is_stale)
		return;
	d->told = d->stamps;
	d->told_is_stale = false;
	tell_time(d, step);
}

/* Calls and returns go unseen in every state but WALKING. */
static void lose_track(struct decoder *d, enum state state)
{
	d->state = state;
	d->walker.bit_count = 0;
	d->walker.depth = 0;
	if (state != BLIND)
		tmk_flow_break(d->flow);
}

static void damage(struct decoder *d, const struct tmk_pt_step *step,
		   const char *what)
{
	if (d->state != BROKEN && d->end == SIZE_MAX)
		tmk_chunk_damage(d->flow->chunk, step->offset, what);
	lose_track(d, BROKEN);
}

static void take_outcome(struct decoder *d, const struct tmk_pt_step *step,
			 enum tmk_pt_outcome outcome)
{
	switch (outcome) {
	case TMK_PT_ARRIVED:
		break;
	case TMK_PT_NO_CODE:
		tmk_flow_address(d->flow, d->walker.ip);
		lose_track(d, BLIND);
		break;
	case TMK_PT_NO_EXIT:
		tmk_chunk_damage(
			d->flow->chunk, step->offset,
			"tracing stops, but the code ends with no branch to stop at");
		lose_track(d, LOST);
		break;
	case TMK_PT_NO_CALLER:
		tmk_flow_break(d->flow);
		lose_track(d, BLIND);
		break;
	case TMK_PT_BAD_CODE:
		tmk_chunk_damage(
			d->flow->chunk, step->offset,
			"the trace leads to no known instruction, and is left out up to the next address");
		lose_track(d, LOST);
		break;
	case TMK_PT_MISMATCH:
		damage(d, step, "the trace does not match the code");
		break;
	}
}

/* A count of cycles before a TNT packet ends at its first branch. */
static enum tmk_pt_outcome walk_first_bit(struct decoder *d,
					  const struct tmk_pt_step *step)
{
	if (d->walker.bit_count || d->interrupted)
		return TMK_PT_MISMATCH;
	d->walker.bits = step->value;
	d->walker.bit_count = step->bits;
	return tmk_pt_walk_bits(&d->walker, step->bits - 1);
}

static enum tmk_pt_outcome walk_out(struct decoder *d, const u64 *ip)
{
	if (!d->interrupted)
		return tmk_pt_walk_out(&d->walker, ip);
	if (d->reader.packets.errata & TMK_PT_SKD022)
		tmk_pt_walk_vm_entry(&d->walker);
	return TMK_PT_ARRIVED;
}

static enum tmk_pt_outcome walk_to(struct decoder *d,
				   const struct tmk_pt_step *step)
{
	if (!step->bits)
		return d->may_be_off ? TMK_PT_ARRIVED : TMK_PT_MISMATCH;
	if (step->is_abort && d->reader.packets.errata & TMK_PT_BDM64 &&
	    !tmk_pt_is_ahead(&d->walker, step->value))
		d->walker.ip = step->value;
	return tmk_pt_walk_to(&d->walker, step->value);
}

/* The last packets may show that code ran after the last branch. */
static enum tmk_pt_outcome walk_rest(struct decoder *d)
{
	const struct tmk_chunk *chunk = d->flow->chunk;

	if (d->flow->muted ||
	    d->reader.packets.size < chunk->size + chunk->after)
		return TMK_PT_ARRIVED;
	tmk_note_loss(
		chunk->notes, chunk->stream->cpu,
		"PT traces that end after a change of page tables, with the code before it uncounted",
		d->reader.changed_cr3);
	return d->reached && !d->walker.bit_count ?
		       tmk_pt_walk_to(&d->walker, d->reached) :
		       TMK_PT_ARRIVED;
}

/* Runs the code up to the moment of @step. */
static enum tmk_pt_outcome walk(struct decoder *d,
				const struct tmk_pt_step *step)
{
	const u64 *ip = step->bits ? &step->value : NULL;
	struct tmk_pt_walker *walker = &d->walker;

	switch (step->kind) {
	case TMK_PT_BITS:
		return walk_first_bit(d, step);
	case TMK_PT_TARGET:
		if (!d->interrupted)
			return tmk_pt_walk_indirect(walker);
		tmk_flow_interrupt(d->flow);
		return TMK_PT_ARRIVED;
	case TMK_PT_DISABLE:
		return walk_out(d, ip);
	case TMK_PT_ENABLE:
		/* Some CPUs give an address in the PSB that comes before. */
		return d->just_synced || d->may_be_off ? TMK_PT_ARRIVED :
							 TMK_PT_MISMATCH;
	case TMK_PT_SOURCE:
		return walk_to(d, step);
	case TMK_PT_BEFORE_SYNC:
		return ip && 16 << step->mode != walker->mode ?
			       TMK_PT_MISMATCH :
			       walk_to(d, step);
	case TMK_PT_END:
		return walk_rest(d);
	case TMK_PT_PTWRITE:
		return tmk_pt_walk_ptwrite(walker);
	default:
		return TMK_PT_ARRIVED;
	}
}

/* The cycles of damaged trace go to no code, not even to that after the next PSB. */
static void count_cycles(struct decoder *d, const struct tmk_pt_step *step)
{
	bool is_timed = step->kind <= TMK_PT_LAST_TIMED;
	bool is_lost = step->kind == TMK_PT_OVERFLOW || d->state == BROKEN;
	u64 cycles = step->cycles - d->counted;

	if (!is_timed && !is_lost)
		return;
	d->counted = is_timed ? 0 : step->cycles;
	d->flow->counts_cycles = true;
	if (!is_lost && (d->state == OFF || step->kind == TMK_PT_ENABLE))
		tmk_flow_other_cycles(d->flow, TMK_IS_UNTRACED, cycles);
	else if (is_lost || d->state == LOST || step->kind == TMK_PT_END)
		tmk_flow_other_cycles(d->flow, TMK_IS_UNPLACED, cycles);
	else if (cycles)
		tmk_flow_cycles(d->flow, cycles);
}

/* Goes on from the address of @step. Returns whether its code is there. */
static bool resume(struct decoder *d, const struct tmk_pt_step *step)
{
	d->walker.ip = step->value;
	d->walker.mode = 16 << step->mode;
	if (d->flow->in_guest != step->in_guest) {
		tmk_flow_end_sums(d->flow);
		d->flow->in_guest = step->in_guest;
		tmk_flow_find_code(d->flow, step->value);
	}
	d->state = WALKING;
	if (!tmk_flow_code(d->flow, step->value)->bytes)
		lose_track(d, BLIND);
	return d->state == WALKING;
}

static void arrive(struct decoder *d, const struct tmk_pt_step *step)
{
	if (!step->bits)
		lose_track(d, LOST);
	else if (!resume(d, step))
		tmk_flow_address(d->flow, step->value);
}

static void enable(struct decoder *d, const struct tmk_pt_step *step)
{
	const struct tmk_unit *unit = d->flow->chunk->stream->unit;

	tmk_flow_break(d->flow);
	if ((d->state == OFF || d->just_synced) && unit->user_only &&
	    !tmk_unit_word(unit, TMK_PT_INFO_FILTER_SIZE) && !unit->may_pause)
		tmk_flow_skip_kernel(d->flow);
	arrive(d, step);
}

/* With branch tracing off, as for PTWRITE alone, a FUP gives the only addresses. */
static void place(struct decoder *d, const struct tmk_pt_step *step)
{
	if (d->state == OFF) {
		d->flow->in_guest = step->in_guest;
		tmk_flow_address(d->flow, step->value);
		tmk_flow_break(d->flow);
	} else if (d->state != WALKING) {
		arrive(d, step);
	}
}

/* No return is compressed across a PSB. */
static void synchronize(struct decoder *d, const struct tmk_pt_step *step)
{
	d->walker.depth = 0;
	if (!step->in_guest)
		tmk_flow_anchor(d->flow, &d->stamps);
	if (!step->bits)
		lose_track(d, OFF);
	else if (!resume(d, step) && d->flow->muted)
		tmk_flow_break(d->flow);
}

/* Applies what @step changes for the code after it. */
static void apply(struct decoder *d, const struct tmk_pt_step *step)
{
	switch (step->kind) {
	case TMK_PT_TARGET:
		arrive(d, step);
		break;
	case TMK_PT_ENABLE:
		enable(d, step);
		break;
	case TMK_PT_DISABLE:
		d->state = OFF;
		tmk_flow_break(d->flow);
		break;
	case TMK_PT_OVERFLOW:
		lose_track(d, LOST);
		break;
	case TMK_PT_SOURCE:
	case TMK_PT_PLACE:
		place(d, step);
		break;
	case TMK_PT_SYNC:
		synchronize(d, step);
		break;
	default:
		break;
	}
}

/* Reports the damage and loss that can be seen without reading any code. */
static void check(struct decoder *d, const struct tmk_pt_step *step)
{
	const struct tmk_chunk *chunk = d->flow->chunk;

	if (step->kind == TMK_PT_DAMAGE)
		damage(d, step, pt_errstr(step->value));
	else if (step->kind == TMK_PT_OVERFLOW && !d->flow->muted)
		tmk_note_loss(chunk->notes, chunk->stream->cpu, "PT overflows",
			      1);
	else if (step->kind <= TMK_PT_TARGET && d->state == OFF)
		damage(d, step, "a branch is traced while tracing is off");
}

static void walk_other_bits(struct decoder *d, const struct tmk_pt_step *step)
{
	if (d->walker.bit_count && tmk_pt_has_shortcuts(&d->walker))
		tmk_pt_shortcut_bits(&d->walker);
	if (d->walker.bit_count)
		take_outcome(d, step, tmk_pt_walk_bits(&d->walker, 0));
}

static void take_step(struct decoder *d, const struct tmk_pt_step *step)
{
	check(d, step);
	widen_time(d, step);
	if (d->state == WALKING)
		take_outcome(d, step, walk(d, step));
	if (step->cycles)
		count_cycles(d, step);

	d->finished = step->offset >= d->end || step->kind == TMK_PT_END;
	if (d->finished)
		return;
	if (step->begins_chunk || step->ends_chunk)
		tmk_flow_mute(d->flow, step->ends_chunk);
	if (step->ends_chunk)
		d->end = step->offset + TMK_FLOW_LEAD;
	if (step->kind == TMK_PT_CUT)
		return;

	d->reached = step->kind == TMK_PT_PLACE && d->state == WALKING ?
			     step->value :
			     0;
	if (step->kind != TMK_PT_PLACE || d->state != WALKING)
		narrow_time(d, step);
	if (d->state != BROKEN || step->kind == TMK_PT_SYNC)
		apply(d, step);
	walk_other_bits(d, step);
	d->interrupted = step->kind == TMK_PT_SOURCE;
	d->just_synced = step->kind == TMK_PT_SYNC;
	d->may_be_off = d->just_overflowed && step->kind == TMK_PT_PLACE &&
			d->reader.packets.errata & TMK_PT_APL12;
	d->just_overflowed = step->kind == TMK_PT_OVERFLOW;
}

static bool may_take_shortcuts(const struct decoder *d)
{
	const struct tmk_pt_reader *reader = &d->reader;

	return tmk_pt_has_shortcuts(&d->walker) && d->state == WALKING &&
	       !d->walker.bit_count && !d->interrupted && !d->counted &&
	       !d->may_be_off && !d->just_synced &&
	       reader->steps[reader->count - 1].offset < d->flow->span.end;
}

/*
 * Does what take_step() would, and returns the first step that is left. Sums that
 * go on past a stamp do not depend on the bounds, so these need not be wide at first.
 */
static const struct tmk_pt_step *take_shortcuts(struct decoder *d,
						const struct tmk_pt_step *first)
{
	const struct tmk_pt_step *end = first;

	if (d->told_is_stale)
		tmk_flow_time(d->flow, &d->stamps, first->offset);
	if (d->flow->sums)
		end = tmk_pt_shortcut_steps(&d->walker, first);
	if (end == first)
		return first;
	d->told = d->stamps;
	d->told_is_stale = false;
	d->reached = 0;
	d->finished = end[-1].offset >= d->end;
	apply(d, end - 1);
	walk_other_bits(d, end - 1);
	return end;
}

/* By how many ticks @later is before @earlier. A wrap of the TSC is no step back. */
static u64 step_back(u64 earlier, u64 later)
{
	u64 ticks = tmk_minus(earlier, later);

	return ticks < BIT(TSC_BITS - 1) ? ticks : 0;
}

/*
 * Keeps the time of rows from decreasing, and widens their bounds to hold every
 * stamp as it was. The earlier stamp gives way if it can, since the later one
 * may begin the next chunk.
 */
static void absorb_slip(struct decoder *d, u64 last_time)
{
	const struct tmk_chunk *chunk = d->flow->chunk;
	struct tmk_stamps *stamps = &d->stamps;
	u64 back = step_back(stamps->before, stamps->after);
	u64 low = stamps->before, high = stamps->before;

	if (back <= MAX_SLIP)
		low -= back;
	else if (d->reader.last_psb <= chunk->size)
		tmk_chunk_damage(chunk,
				 MIN(d->reader.next.offset, chunk->size - 1),
				 "the trace's clock goes back");
	back = step_back(last_time, low);
	stamps->before = back <= MAX_SLIP ? low + back : low;
	high = MAX(high, stamps->before);
	stamps->slack_ns = 0;
	if (high != low && chunk->clock)
		stamps->slack_ns = tmk_minus(tmk_clock_time(chunk->clock, high),
					     tmk_clock_time(chunk->clock, low));
}

static void take_steps(struct decoder *d)
{
	struct tmk_pt_reader *reader = &d->reader;
	const struct tmk_pt_step *step, *end;
	u64 last_time = d->stamps.before;

	d->stamps.has_before = reader->time.known;
	d->stamps.before = reader->time.tsc;
	tmk_pt_read(reader);
	d->stamps.has_after = reader->has_stamp;
	d->stamps.after = reader->time.tsc;
	absorb_slip(d, last_time);
	d->told_is_stale = true;
	end = reader->steps + reader->count;
	for (step = reader->steps; step < end && !d->finished; step++) {
		if (step->pattern && may_take_shortcuts(d))
			step = take_shortcuts(d, step);
		if (step < end)
			take_step(d, step);
	}
}

static struct cache *cache_of(struct tmk_owner_cursor *cursor)
{
	if (!cursor->cache[TMK_SOURCE_PT])
		cursor->cache[TMK_SOURCE_PT] = g_new0(struct cache, 1);
	return cursor->cache[TMK_SOURCE_PT];
}

static int pt_decode(const struct tmk_chunk *chunk,
		     struct tmk_owner_cursor *cursor)
{
	struct cache *cache = cache_of(cursor);
	g_autoptr(GArray) filters = tmk_pt_filters(chunk->stream->unit);
	struct decoder d = {
		.walker.cache = &cache->blocks,
		.walker.filters = filters,
		.walker.guess = &cache->blocks.blocks[0].after,
		.flow = &d.walker.flow,
		.state = LOST,
		.end = SIZE_MAX,
	};

	tmk_flow_init(d.flow, chunk, cursor, chunk->stream->cpu);
	d.flow->counts_cycles = chunk->stream->unit->config & TMK_PT_CONFIG_CYC;
	d.finished = !tmk_pt_reader_init(&d.reader, chunk, cache->steps);
	tmk_flow_mute(d.flow, chunk->continues && !d.reader.packets.offset);
	if (d.finished)
		tmk_chunk_damage(chunk, 0, "no PT sync point (PSB) follows");
	else if (chunk->continues && !d.flow->muted)
		tmk_chunk_damage(chunk, 0, "PT sync points are too far apart");
	while (!d.finished && !d.flow->status)
		take_steps(&d);
	tmk_pt_reader_deinit(&d.reader);
	return tmk_flow_finish(d.flow);
}

const struct tmk_source_ops tmk_pt_source = {
	.chunk_size = 128 << 10,
	/* Without MTC packets the next stamp is a PSB away: perf asks for 16 KiB. */
	.overlap = 20 << 10,
	.configure = tmk_pt_configure,
	.find_sync = tmk_pt_find_sync,
	.first_stamp = tmk_pt_first_stamp,
	.decode = pt_decode,
	.free_cache = g_free,
};
