// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides what PT says of each step. A PSB waits for a branch that has a CYC,
 * so the sync period changes neither the place nor the value of any count.
 */
#include "tools/pt.h"
#include "tools/x86.h"

#define RETURN_STACK_SIZE 64
#define WATERMARK (1 << 20)

struct pt {
	struct pt_stream stream;
	size_t synced; /* the offset of the last PSB */
	size_t flushed; /* the offset that AUX records have reached */
	uint64_t counted; /* the cycle of the last CYC */
	uint64_t mtc; /* the last period of MTC that has begun */
	uint64_t returns[RETURN_STACK_SIZE]; /* a ring */
	unsigned int top;
	unsigned int depth;
};

static void put_stamp(struct pt_stream *stream, uint64_t tsc)
{
	pt_put_tsc(stream, tsc);
	pt_put_tma(stream, tsc / CRYSTAL_RATIO, tsc % CRYSTAL_RATIO);
	pt_put_cbr(stream, PT_CORE_RATIO);
}

static bool count_cycles_at(struct unit *unit, uint64_t cycle)
{
	struct pt *pt = unit->private;

	if (cycle < pt->counted + unit->settings->cycle_threshold)
		return false;
	pt_put_cyc(&pt->stream, cycle - pt->counted);
	unit->truth->cycles += cycle - pt->counted;
	pt->counted = cycle;
	return true;
}

static bool count_cycles(struct unit *unit)
{
	return count_cycles_at(unit, unit_cycles(unit));
}

static uint64_t mtc_counts(const struct unit *unit)
{
	return CRYSTAL_RATIO << unit->settings->stamp_period;
}

static void put_time(struct unit *unit)
{
	struct pt *pt = unit->private;

	put_stamp(&pt->stream, unit_counter(unit));
	pt->mtc = unit_counter(unit) / mtc_counts(unit);
}

/* MTC goes on while branches are filtered out, but not while the core sleeps. */
static void pass_time(struct unit *unit)
{
	uint64_t now = unit_counter(unit), period = mtc_counts(unit);
	struct pt *pt = unit->private;

	if (unit->woke) {
		count_cycles(unit);
		put_time(unit);
	}
	while ((pt->mtc + 1) * period <= now) {
		pt->mtc++;
		count_cycles_at(unit, pt->mtc * period * unit->clock->tick -
					      unit->halted);
		pt_put_mtc(&pt->stream, pt->mtc);
	}
}

/* @pc is 0 while no branches are traced. */
static void synchronize(struct unit *unit, uint64_t pc)
{
	struct pt *pt = unit->private;

	pt_put_psb(&pt->stream);
	pt->synced = pt->stream.out->len;
	pt->depth = 0;
	put_time(unit);
	if (!unit->settings->user_only)
		pt_put_pip(&pt->stream, unit->context, false);
	if (pc) {
		pt_put_mode(&pt->stream, 64);
		pt_put_ip(&pt->stream, PT_FUP, pc);
	}
	pt_put_psbend(&pt->stream);
}

static void flush(struct unit *unit)
{
	struct pt *pt = unit->private;

	aux_flush(unit->aux, unit->trace, unit->cpu, unit->index, pt->flushed);
	pt->flushed = pt->stream.out->len;
}

static void synchronize_if_due(struct unit *unit, uint64_t pc)
{
	struct pt *pt = unit->private;
	size_t offset = pt->stream.out->len;

	if (offset - pt->synced < (size_t)unit->settings->sync_period)
		return;
	synchronize(unit, pc);
	if (offset - pt->flushed >= WATERMARK)
		flush(unit);
}

static void push_return(struct pt *pt, uint64_t address)
{
	pt->returns[++pt->top % RETURN_STACK_SIZE] = address;
	pt->depth = MIN(pt->depth + 1, RETURN_STACK_SIZE);
}

/* Every return takes an entry, also one that goes elsewhere. */
static bool pop_return(struct pt *pt, uint64_t target)
{
	if (!pt->depth)
		return false;
	pt->depth--;
	return pt->returns[pt->top-- % RETURN_STACK_SIZE] == target;
}

static void enable(struct unit *unit, uint64_t pc)
{
	struct pt *pt = unit->private;

	count_cycles(unit);
	pt_put_mode(&pt->stream, 64);
	pt_put_ip(&pt->stream, PT_TIP_PGE, pc);
}

static void disable(struct unit *unit)
{
	struct pt *pt = unit->private;

	count_cycles(unit);
	pt_put_disable(&pt->stream);
	pt->depth = 0;
}

static void branch(struct unit *unit, uint64_t to, bool taken)
{
	struct pt *pt = unit->private;
	bool counted = count_cycles(unit);

	pt_put_branch(&pt->stream, taken);
	if (counted)
		synchronize_if_due(unit, to);
}

static void transfer(struct unit *unit, uint64_t to)
{
	struct pt *pt = unit->private;
	bool counted;

	if (!unit_traces(unit, to)) {
		disable(unit);
		return;
	}
	counted = count_cycles(unit);
	pt_put_ip(&pt->stream, PT_TIP, to);
	if (counted)
		synchronize_if_due(unit, to);
}

static void complete(struct unit *unit, const struct log_site *site,
		     uint64_t to)
{
	uint64_t next = site->pc + site->size;
	struct pt *pt = unit->private;

	switch (x86_classify(site)) {
	case X86_OTHER:
		if (to != next)
			errx(1, "the log leaves %#lx without a branch",
			     site->pc);
		break;
	case X86_JUMP:
		break;
	case X86_CALL:
		/* A call to the next instruction only reads its own address. */
		if (to != next)
			push_return(pt, next);
		break;
	case X86_CONDITIONAL:
		branch(unit, to, to != next);
		break;
	case X86_INDIRECT_CALL:
		push_return(pt, next);
		transfer(unit, to);
		break;
	case X86_INDIRECT_JUMP:
		transfer(unit, to);
		break;
	case X86_RETURN:
		if (pop_return(pt, to) &&
		    !unit->settings->no_return_compression)
			branch(unit, to, true);
		else
			transfer(unit, to);
		break;
	case X86_MOV_CR3:
		count_cycles(unit);
		pt_put_pip(&pt->stream, unit->context, false);
		break;
	}
}

static void pt_step(struct unit *unit, const struct step *step)
{
	struct pt *pt = unit->private;

	pass_time(unit);
	if (!unit_traces(unit, step->from)) {
		if (unit_traces(unit, step->to))
			enable(unit, step->to);
	} else if (step->exception) {
		pt_put_ip(&pt->stream, PT_FUP, step->from);
		transfer(unit, step->to);
	} else {
		complete(unit, step->site, step->to);
	}
}

/* Only the first start has ITRACE_START and a PSB; later ones give the time. */
static void pt_start(struct unit *unit, uint64_t pc)
{
	struct pt *pt = unit->private;

	if (pt) {
		put_time(unit);
	} else {
		pt = g_new0(struct pt, 1);
		pt->stream.out = unit->aux->bytes[unit->cpu];
		unit->private = pt;
		aux_start(unit->aux, unit->trace, unit->cpu, unit->index);
		synchronize(unit, 0);
	}
	pt->counted = unit_cycles(unit);
	if (unit_traces(unit, pc))
		enable(unit, pc);
}

static void pt_stop(struct unit *unit, uint64_t pc)
{
	struct pt *pt = unit->private;

	pass_time(unit);
	if (unit_traces(unit, pc)) {
		pt_put_ip(&pt->stream, PT_FUP, pc);
		disable(unit);
	}
	flush(unit);
}

const struct unit_ops pt_ops = {
	.format = "pt",
	.cycle_threshold = 16,
	.configure = pt_configure,
	.start = pt_start,
	.step = pt_step,
	.stop = pt_stop,
};
