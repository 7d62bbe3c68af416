// SPDX-License-Identifier: GPL-2.0-only
#include "tools/unit.h"

struct walk {
	struct unit *unit;
	const struct trace_cpu *cpu;
	struct thread_truth *thread; /* of the last traced instruction */
	bool perf_is_lost;
};

static int by_insn(const void *key, const void *element)
{
	size_t index = *(const size_t *)key;
	const struct exception *exception = element;

	return (index > exception->insn) - (index < exception->insn);
}

static const struct log_exception *exception_after(const struct walk *walk,
						   size_t index)
{
	const GArray *all = walk->cpu->exceptions;
	const struct exception *found;

	if (!all->len)
		return NULL;
	found = bsearch(&index, all->data, all->len, sizeof(*found), by_insn);
	return found ? &found->log : NULL;
}

static const struct log_site *site_at(const struct walk *walk, size_t index)
{
	return site_of(walk->unit->trace, &walk->cpu->insns[index]);
}

static const struct log_state *state_at(const struct walk *walk, size_t index)
{
	return &state_of(walk->unit->trace, &walk->cpu->insns[index])->log;
}

static void count(struct walk *walk, size_t index)
{
	const struct log_state *state = state_at(walk, index);
	const struct insn *insn = &walk->cpu->insns[index];
	struct truth *truth = walk->unit->truth;
	void *key = GUINT_TO_POINTER(state->tid);

	if (!walk->thread || walk->thread->tid != state->tid) {
		truth->switches += !!walk->thread;
		walk->thread = g_hash_table_lookup(truth->threads, key);
	}
	if (!walk->thread) {
		walk->thread = g_new(struct thread_truth, 1);
		*walk->thread = (struct thread_truth){ .pid = state->pid,
						       .tid = state->tid };
		g_hash_table_insert(truth->threads, key, walk->thread);
	}
	walk->thread->instructions++;
	walk->thread->nanoseconds += insn[1].time - insn->time;
	truth->by_handler[insn->handler]++;
	truth->for_perf += !walk->perf_is_lost;
}

/* Brings the unit to the moment at which the instruction @index begins. */
static void advance(struct walk *walk, size_t index)
{
	struct unit *unit = walk->unit;
	uint64_t before = unit_cycles(unit);

	if (unit->index == index)
		return;
	unit->woke = site_at(walk, unit->index)->kind == SITE_WAIT;
	unit->index = index;
	unit->time = walk->cpu->insns[index].time;
	if (unit->woke)
		unit->halted += unit_cycles(unit) - before;
}

static void take(struct unit *unit, const struct step *step)
{
	unit->ops->step(unit, step);
	unit->woke = false;
}

static void walk_insn(struct walk *walk, size_t index)
{
	const struct log_exception *exception = exception_after(walk, index);
	const struct log_site *site = site_at(walk, index);
	uint64_t next = site_at(walk, index + 1)->pc;
	uint64_t to = exception ? exception->return_address : next;
	struct unit *unit = walk->unit;

	g_assert(is_kernel(site->pc) == !!state_at(walk, index)->level);
	advance(walk, index);
	unit->context = state_at(walk, index + 1)->context;
	/*
	 * perf's ETM decoder takes a module below the kernel's text for user
	 * code. If it cannot read that, it waits for the next address packet.
	 */
	if (site->pc < unit->truth->text_start)
		walk->perf_is_lost = true;
	/* An instruction that will be begun again has not completed. */
	if (to != site->pc) {
		take(unit, &(struct step){ site, NULL, site->pc, to });
		if (unit_traces(unit, site->pc))
			count(walk, index);
	}
	if (exception) {
		advance(walk, index + 1);
		take(unit, &(struct step){ NULL, exception, to, next });
	}
	if (exception || site->kind == SITE_INDIRECT)
		walk->perf_is_lost = false;
}

/* Leaves out a tail that the trace could not show. */
static size_t visible_end(const struct walk *walk, const struct span *span)
{
	const struct unit_ops *ops = walk->unit->ops;
	size_t end = MIN(span->end, walk->cpu->count - 1);

	while (ops->is_waypoint && end > span->begin &&
	       !ops->is_waypoint(site_at(walk, end - 1)) &&
	       !exception_after(walk, end - 1))
		end--;
	return end;
}

static void walk_span(struct walk *walk, const struct span *span)
{
	size_t end = visible_end(walk, span);
	struct unit *unit = walk->unit;

	if (end <= span->begin)
		return;
	unit->index = span->begin;
	unit->time = walk->cpu->insns[span->begin].time;
	unit->context = state_at(walk, span->begin)->context;
	unit->ops->start(unit, site_at(walk, span->begin)->pc);
	for (size_t i = span->begin; i < end; i++)
		walk_insn(walk, i);
	advance(walk, end);
	unit->ops->stop(unit, site_at(walk, end)->pc);
}

void unit_run(struct unit *unit, const GArray *spans)
{
	struct walk walk = { .unit = unit,
			     .cpu = &unit->trace->cpus[unit->cpu] };

	for (guint i = 0; i < spans->len; i++)
		walk_span(&walk, &g_array_index(spans, struct span, i));
	g_clear_pointer(&unit->private, g_free);
}
