// SPDX-License-Identifier: GPL-2.0-only
/*
 * For each thread of an arm64 log of one CPU, prints its tid, its turns, the
 * instructions that it ran, those of them that came after the last read of an
 * event counter in a turn, and those that others ran so just before its turns.
 * Threads whose turns are not all in the log are left out.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/trace.h"

/* mrs Xt, PMEVCNTR<n>_EL0 */
#define READ_MASK 0xfffffc00
#define READ_OPCODE 0xd53be800

struct thread {
	uint32_t tid;
	uint64_t turns;
	uint64_t ran;
	uint64_t given;
	uint64_t taken;
};

static bool reads_counter(const struct log_site *site)
{
	uint32_t opcode;

	memcpy(&opcode, site->bytes, sizeof(opcode));
	return (opcode & READ_MASK) == READ_OPCODE;
}

/* An instruction that faults runs again, and a PMU counts it only then. */
static GHashTable *find_faults(const struct trace *trace)
{
	const struct trace_cpu *cpu = &trace->cpus[0];
	GHashTable *faults = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < cpu->exceptions->len; i++) {
		const struct exception *exception =
			&g_array_index(cpu->exceptions, struct exception, i);
		struct insn *insn = &cpu->insns[exception->insn];

		if (exception->log.synchronous &&
		    exception->log.return_address == site_of(trace, insn)->pc)
			g_hash_table_add(faults, insn);
	}
	return faults;
}

static struct thread *find_thread(GHashTable *threads, uint32_t tid)
{
	struct thread *thread =
		g_hash_table_lookup(threads, GUINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->tid = tid;
		g_hash_table_insert(threads, GUINT_TO_POINTER(tid), thread);
	}
	return thread;
}

static void count(const struct trace *trace, GHashTable *threads)
{
	const struct trace_cpu *cpu = &trace->cpus[0];
	g_autoptr(GHashTable) faults = find_faults(trace);
	struct thread *thread = NULL;
	uint64_t since_read = 0;

	for (size_t i = 0; i < cpu->count; i++) {
		const struct insn *insn = &cpu->insns[i];
		uint32_t tid = state_of(trace, insn)->log.tid;

		if (g_hash_table_contains(faults, insn))
			continue;
		if (!thread || thread->tid != tid) {
			if (thread)
				thread->given += since_read;
			thread = find_thread(threads, tid);
			thread->taken += since_read;
			thread->turns++;
		}
		thread->ran++;
		since_read = reads_counter(site_of(trace, insn)) ?
				     0 :
				     since_read + 1;
	}
}

static void print_thread(void *key, void *value, void *data)
{
	const struct trace *trace = data;
	const struct thread *thread = value;

	/* The guest is new, so higher tids are those born during the log. */
	if (thread->tid > trace->marker.tid)
		printf("%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
		       thread->tid, thread->turns, thread->ran, thread->given,
		       thread->taken);
}

int main(int argc, char **argv)
{
	g_autoptr(GHashTable)
		threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct trace trace;

	parse_options(argc, &argv, (const GOptionEntry[]){ {} }, "LOG", 1);
	trace_load(&trace, argv[1]);
	if (trace.nr_cpus != 1)
		errx(1, "%s has %u CPUs", argv[1], trace.nr_cpus);
	count(&trace, threads);
	g_hash_table_foreach(threads, print_thread, &trace);
	return 0;
}
