// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints how many instructions a switch takes in a log, from the scheduler's
 * choice of a task and its accounting to the return of finish_task_switch().
 * All hooks run in that stretch, and little else there varies.
 */
#include <stdio.h>
#include <string.h>

#include "handlers.h"
#include "tools/symbols.h"
#include "tools/trace.h"

#define MIN_SWITCHES 100

static char *only, *call;

static const GOptionEntry options[] = {
	{ "only", 0, 0, G_OPTION_ARG_STRING, &only,
	  "Count only in functions whose names begin so", "PREFIX" },
	{ "call", 0, 0, G_OPTION_ARG_STRING, &call,
	  "Count a call of this function instead, with all that it calls",
	  "NAME" },
	{}
};

enum place {
	ELSEWHERE,
	SELECTED,
	PICKING,
	SCHEDULE,
};

static enum place *place_sites(const struct trace *trace, const GArray *symbols)
{
	enum place *places = g_new0(enum place, trace->sites->len);

	for (guint i = 0; i < trace->sites->len; i++) {
		uint64_t pc =
			g_array_index(trace->sites, struct log_site, i).pc;
		const char *name = symbols_name(symbols, pc);

		if (g_str_has_suffix(name, "pick_next_task_fair") ||
		    !strcmp(name, "psi_task_switch"))
			places[i] = PICKING;
		else if (!strcmp(name, "__schedule"))
			places[i] = SCHEDULE;
		else if (only && g_str_has_prefix(name, only))
			places[i] = SELECTED;
	}
	return places;
}

static void measure(const struct trace *trace, const struct trace_cpu *cpu,
		    const GArray *symbols, GArray *costs)
{
	enum place *places = place_sites(trace, symbols);
	uint64_t finish = symbols_address(symbols, "finish_task_switch");
	size_t picked = 0;
	bool finishing = false;
	int selected = 0;

	for (size_t i = 0; i < cpu->count; i++) {
		const struct insn *insn = &cpu->insns[i];
		int cost = only ? selected : (int)(i - picked);

		selected += places[insn->site] == SELECTED;
		if (places[insn->site] == PICKING) {
			picked = i;
			selected = 0;
			finishing = false;
		} else if (site_of(trace, insn)->pc == finish) {
			finishing = picked;
		} else if (finishing && places[insn->site] == SCHEDULE) {
			g_array_append_val(costs, cost);
			finishing = false;
		}
	}
	g_free(places);
}

static void measure_calls(const struct trace *trace,
			  const struct trace_cpu *cpu, const GArray *symbols,
			  GArray *costs)
{
	uint64_t entry = symbols_address(symbols, call);
	bool is_arm64 = symbols_find(symbols, "cpu_switch_to");

	for (size_t i = 0; i < cpu->count; i++) {
		int cost = 0;

		if (site_of(trace, &cpu->insns[i])->pc != entry)
			continue;
		for (int depth = 0; depth >= 0 && i + cost < cpu->count; cost++)
			depth += call_depth_change(
				site_of(trace, &cpu->insns[i + cost]),
				is_arm64);
		g_array_append_val(costs, cost);
	}
}

static int by_value(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) costs = g_array_new(false, false, sizeof(int));
	g_autoptr(GArray) symbols = NULL;
	struct trace trace;

	parse_options(argc, &argv, options, "LOG KALLSYMS", 2);
	trace_load(&trace, argv[1]);
	symbols = symbols_load(argv[2]);
	trace_check(&trace, symbols);

	for (unsigned int cpu = 0; cpu < trace.nr_cpus; cpu++)
		(call ? measure_calls : measure)(&trace, &trace.cpus[cpu],
						 symbols, costs);
	if (costs->len < (call ? 1 : MIN_SWITCHES))
		errx(1, "%s has only %u switches", argv[1], costs->len);
	g_array_sort(costs, by_value);
	/* Half are preemptions: the median would flip between the two kinds. */
	printf("%d\n", g_array_index(costs, int, costs->len * 3 / 4));
	return 0;
}
