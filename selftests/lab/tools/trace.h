/* SPDX-License-Identifier: GPL-2.0-only */
/* An instruction log in memory: what each CPU ran, when, and for whom. */
#ifndef LAB_TRACE_H
#define LAB_TRACE_H

#include "log.h"
#include "tools/util.h"

#define INSN_LOAD (1U << 0)
#define INSN_STORE (1U << 1)
#define INSN_EXCEPTION (1U << 2) /* it raised one */

struct insn {
	uint64_t time; /* the guest's counter */
	uint64_t data; /* the address of a load or store */
	uint32_t site;
	uint32_t state : 26;
	uint32_t handler : 2; /* enum handler */
	uint32_t flags : 4;
};

struct state {
	struct log_state log;
	uint32_t slice; /* how often current has changed on this CPU */
};

struct exception {
	size_t insn; /* the last that began before it */
	struct log_exception log;
};

struct trace_cpu {
	struct insn *insns;
	size_t count;
	GArray *exceptions; /* struct exception, in order */
};

struct trace {
	GArray *sites; /* struct log_site */
	GArray *states; /* struct state */
	struct trace_cpu cpus[LOG_MAX_CPUS];
	unsigned int nr_cpus;
	struct log_state marker; /* the task that ended the log */
};

void trace_load(struct trace *trace, const char *path);

/*
 * Ends the program unless current and CONTEXTIDR tell the same story. x86-64
 * has no such register: there, only __switch_to may change current.
 */
void trace_check(const struct trace *trace, const GArray *symbols);

static inline const struct log_site *site_of(const struct trace *trace,
					     const struct insn *insn)
{
	return &g_array_index(trace->sites, struct log_site, insn->site);
}

static inline const struct state *state_of(const struct trace *trace,
					   const struct insn *insn)
{
	return &g_array_index(trace->states, struct state, insn->state);
}

#endif /* LAB_TRACE_H */
