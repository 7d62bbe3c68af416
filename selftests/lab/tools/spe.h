/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulated Statistical Profiling Extension. */
#ifndef LAB_SPE_H
#define LAB_SPE_H

#include "tools/aux.h"
#include "tools/clock.h"

/* The counters have 12 bits, as in Neoverse cores. */
#define SPE_SATURATED 4095

struct spe_settings {
	int period; /* mean instructions from one sample's end to the next */
	int late; /* a stamp is up to this many instructions late */
	double saturated; /* percent that take longer than a counter holds */
	double wrong_path; /* percent that never retire */
	int context; /* 0, or the level of the kernel and its context packets */
};

/* One sampled operation. */
struct spe_op {
	const struct log_site *site;
	const struct log_state *state;
	const struct insn *insn; /* NULL if it never retired */
	uint64_t next_pc;
	uint64_t latency;
	uint64_t stamp;
};

struct spe {
	struct spe_settings settings;
	const struct trace *trace;
	const struct clock *clock;
	GRand *random;
	struct aux aux;
	GString *truth; /* CSV, one row for each record */
};

/* Completes @spe, given its settings, trace and clock. */
void spe_init(struct spe *spe);
void spe_sample(struct spe *spe, unsigned int cpu, const struct span *span);

/* spe_packets.c */
void spe_encode(const struct spe *spe, const struct spe_op *op,
		GByteArray *out);

#endif /* LAB_SPE_H */
