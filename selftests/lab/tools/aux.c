// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "tools/aux.h"
#include "tools/symbols.h"

void aux_init(struct aux *aux)
{
	aux->events = g_array_new(false, false, sizeof(struct aux_event));
	for (int i = 0; i < LOG_MAX_CPUS; i++)
		aux->bytes[i] = g_byte_array_new();
}

/*
 * The guest records a timer in place of the trace unit. perf's core calls its
 * add and del where it would call a trace driver's, and leaves both out where
 * it hands one context on from parent to child.
 */
static void command_spans(const struct trace *trace,
			  const struct trace_cpu *cpu, const GArray *symbols,
			  GArray *spans)
{
	uint64_t add = symbols_address(symbols, "cpu_clock_event_add");
	uint64_t del = symbols_address(symbols, "cpu_clock_event_del");
	bool on = state_of(trace, cpu->insns)->log.tid == trace->marker.tid;
	struct span span = {};

	for (size_t i = 0; i < cpu->count; i++) {
		uint64_t pc = site_of(trace, &cpu->insns[i])->pc;

		if (pc != add && pc != del)
			continue;
		if (on != (pc == del))
			errx(1, "the command's event is not the only timer");
		on = !on;
		if (on) {
			span.begin = i;
		} else {
			span.end = i;
			g_array_append_val(spans, span);
		}
	}
	span.end = cpu->count;
	if (on)
		g_array_append_val(spans, span);
}

GArray *aux_spans(const struct trace *trace, unsigned int cpu,
		  const GArray *symbols, bool one_command)
{
	GArray *spans = g_array_new(false, false, sizeof(struct span));
	struct span all = { 0, trace->cpus[cpu].count };

	if (all.end && one_command)
		command_spans(trace, &trace->cpus[cpu], symbols, spans);
	else if (all.end)
		g_array_append_val(spans, all);
	return spans;
}

static struct aux_event event_at(const struct trace *trace, unsigned int cpu,
				 size_t index, uint32_t type)
{
	const struct insn *insn = &trace->cpus[cpu].insns[index];

	return (struct aux_event){
		.type = type,
		.cpu = cpu,
		.pid = state_of(trace, insn)->log.pid,
		.tid = state_of(trace, insn)->log.tid,
		.time = insn->time,
	};
}

void aux_start(struct aux *aux, const struct trace *trace, unsigned int cpu,
	       size_t insn)
{
	struct aux_event event =
		event_at(trace, cpu, insn, PERF_RECORD_ITRACE_START);

	g_array_append_val(aux->events, event);
}

void aux_flush(struct aux *aux, const struct trace *trace, unsigned int cpu,
	       size_t insn, uint64_t offset)
{
	struct aux_event event = event_at(trace, cpu, insn, PERF_RECORD_AUX);

	event.offset = offset;
	event.size = aux->bytes[cpu]->len - offset;
	if (event.size)
		g_array_append_val(aux->events, event);
}
