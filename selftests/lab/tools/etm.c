// SPDX-License-Identifier: GPL-2.0-only
/* Decides what the ETM says of each step. */
#include <string.h>

#include "tools/etm.h"

#define OPCODE_ERET 0xd69f03e0
#define OPCODE_ISB 0xd5033fdf

struct etm {
	struct etm_stream stream;
	struct etm_context context; /* as last written */
	size_t synced; /* the offset of the last sync point */
	uint64_t counted; /* the cycle of the last count */
	bool counting;
	uint64_t stamp_due;
};

static bool has_opcode(const struct log_site *site, uint32_t opcode)
{
	return !memcmp(site->bytes, &opcode, sizeof(opcode));
}

/* The instructions that get an atom. */
static bool is_waypoint(const struct log_site *site)
{
	return site->kind == SITE_BRANCH || site->kind == SITE_CONDITIONAL ||
	       site->kind == SITE_INDIRECT || has_opcode(site, OPCODE_ISB);
}

static uint64_t uncounted(const struct unit *unit)
{
	const struct etm *etm = unit->private;
	uint64_t cycles = unit_cycles(unit) - etm->counted;

	return etm->counting && !(cycles >> ETM_CYCLE_BITS) ?
		       cycles :
		       ETM_UNKNOWN_CYCLES;
}

static void count_cycles(struct unit *unit)
{
	struct etm *etm = unit->private;
	uint64_t cycles = uncounted(unit);

	if (cycles < etm->stream.threshold)
		return;
	etm_put_cycles(&etm->stream, cycles);
	if (cycles != ETM_UNKNOWN_CYCLES)
		unit->truth->cycles += cycles;
	etm->counted = unit_cycles(unit);
	etm->counting = true;
}

static void stamp(struct unit *unit)
{
	struct etm *etm = unit->private;

	etm_put_stamp(&etm->stream, unit_counter(unit), uncounted(unit));
	etm->stamp_due = unit_counter(unit) +
			 (CRYSTAL_RATIO << unit->settings->stamp_period);
}

/* The id is left out unless it is news, or @whole asks for it. */
static const struct etm_context *new_context(struct unit *unit, uint64_t pc,
					     bool whole)
{
	struct etm *etm = unit->private;

	etm->context = (struct etm_context){
		.level = is_kernel(pc),
		.id = unit->context,
		.has_id = !unit->settings->no_context_ids &&
			  (whole || unit->context != etm->context.id),
	};
	return &etm->context;
}

static void trace_on(struct unit *unit, uint64_t pc)
{
	struct etm *etm = unit->private;

	etm_put_trace_on(&etm->stream);
	etm_put_place(&etm->stream, pc, new_context(unit, pc, true));
}

static void synchronize(struct unit *unit)
{
	struct etm *etm = unit->private;

	etm->synced = etm->stream.out->len;
	etm_put_sync(&etm->stream);
	etm->stamp_due = 0;
}

/* Says where a waypoint has led, as far as the code does not tell. */
static void arrive(struct unit *unit, uint64_t pc, bool indirect)
{
	struct etm *etm = unit->private;
	struct etm_stream *stream = &etm->stream;

	if (is_kernel(pc) != etm->context.level)
		etm_put_place(stream, pc, new_context(unit, pc, false));
	else if (indirect)
		etm_put_address(stream, pc);

	/* A write to CONTEXTIDR shows at the ISB that follows it. */
	if (!unit->settings->no_context_ids && unit->context != etm->context.id)
		etm_put_context(stream, new_context(unit, pc, false));
}

static void after_waypoint(struct unit *unit, uint64_t pc, bool indirect)
{
	struct etm *etm = unit->private;

	if (unit_traces(unit, pc))
		arrive(unit, pc, indirect);
	if (unit_counter(unit) >= etm->stamp_due)
		stamp(unit);
	if (!unit_traces(unit, pc) ||
	    etm->stream.out->len - etm->synced <
		    (size_t)unit->settings->sync_period)
		return;
	synchronize(unit);
	etm_put_place(&etm->stream, pc, new_context(unit, pc, true));
}

/* The log has no syndrome, but what came before a synchronous one tells. */
static enum etm_exception type_of(const struct unit *unit,
				  const struct step *step)
{
	static const enum etm_exception by_vector[] = { ETM_TRAP, ETM_IRQ,
							ETM_FIQ,
							ETM_SYSTEM_ERROR };
	const struct log_site *last =
		site_of(unit->trace,
			&unit->trace->cpus[unit->cpu].insns[unit->index - 1]);

	if (!step->exception->synchronous)
		return by_vector[step->exception->vector % 4];
	if (step->from == last->pc)
		return ETM_DATA_FAULT;
	/* svc */
	return last->bytes[3] == 0xd4 ? ETM_CALL : ETM_INSTRUCTION_FAULT;
}

static void etm_step(struct unit *unit, const struct step *step)
{
	const struct log_site *site = step->site;
	struct etm *etm = unit->private;

	if (!unit_traces(unit, step->from)) {
		if (unit_traces(unit, step->to))
			trace_on(unit, step->to);
	} else if (step->exception) {
		etm_put_exception(&etm->stream, type_of(unit, step),
				  step->from);
		count_cycles(unit);
		after_waypoint(unit, step->to, true);
	} else if (is_waypoint(site)) {
		etm_put_atom(&etm->stream,
			     site->kind != SITE_CONDITIONAL ||
				     step->to != site->pc + site->size);
		count_cycles(unit);
		if (has_opcode(site, OPCODE_ERET))
			etm_put_exception_return(&etm->stream);
		after_waypoint(unit, step->to, site->kind == SITE_INDIRECT);
	} else if (step->to != site->pc + site->size) {
		errx(1, "the log leaves %#lx without a branch", site->pc);
	}
}

/* The driver programs the unit afresh each time, and says so. */
static void etm_start(struct unit *unit, uint64_t pc)
{
	struct etm *etm = g_new0(struct etm, 1);

	etm->stream.out = g_byte_array_new();
	etm->stream.threshold = unit->settings->cycle_threshold;
	unit->private = etm;
	aux_start(unit->aux, unit->trace, unit->cpu, unit->index);
	synchronize(unit);
	if (unit_traces(unit, pc))
		trace_on(unit, pc);
}

/* A flush asks for a timestamp. */
static void etm_stop(struct unit *unit, uint64_t pc)
{
	struct etm *etm = unit->private;

	stamp(unit);
	etm_drain(unit, etm->stream.out);
	g_byte_array_unref(etm->stream.out);
	g_clear_pointer(&unit->private, g_free);
}

const struct unit_ops etm_ops = {
	.format = "etm",
	.cycle_threshold = 256,
	.configure = etm_configure,
	.is_waypoint = is_waypoint,
	.start = etm_start,
	.step = etm_step,
	.stop = etm_stop,
};
