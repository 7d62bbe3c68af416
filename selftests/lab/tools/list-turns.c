// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints each instruction of a thread's first turns on CPU 0: the number of the
 * turn, the handler and the address.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/handlers.h"
#include "tools/symbols.h"

static void list_turns(const struct trace *trace, uint32_t tid, long count)
{
	const struct trace_cpu *cpu = &trace->cpus[0];
	bool was_current = false;
	long turn = -1;

	for (size_t i = 0; i < cpu->count; i++) {
		const struct insn *insn = &cpu->insns[i];
		bool is_current = state_of(trace, insn)->log.tid == tid;

		turn += is_current && !was_current;
		was_current = is_current;
		if (is_current && turn < count)
			printf("%ld %s %" PRIx64 "\n", turn,
			       handler_names[insn->handler],
			       site_of(trace, insn)->pc);
	}
}

int main(int argc, char **argv)
{
	struct trace trace;

	parse_options(argc, &argv, (const GOptionEntry[]){ {} },
		      "LOG KALLSYMS TID TURNS", 4);
	trace_load(&trace, argv[1]);
	handlers_find(&trace, symbols_load(argv[2]));
	list_turns(&trace, strtoul(argv[3], NULL, 10),
		   strtol(argv[4], NULL, 10));
	return 0;
}
