/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the units that trace control flow share: the walk over a CPU's
 * instructions and exceptions, its cycle counter, and the truth.
 */
#ifndef LAB_UNIT_H
#define LAB_UNIT_H

#include "handlers.h"
#include "tools/aux.h"

/* Counts of the counter in one of the crystal that paces timestamps. */
#define CRYSTAL_RATIO 40

struct unit_settings {
	int sync_period; /* bytes */
	int stamp_period; /* a timestamp every 2^N counts of the crystal */
	int cycle_threshold; /* no smaller count is written */
	gboolean user_only;
	gboolean kernel_only;
	gboolean no_context_ids;
	gboolean unformatted;
	gboolean no_return_compression;
};

/* A move of control. Neither end has to be traced. */
struct step {
	const struct log_site *site; /* the instruction that completes */
	const struct log_exception *exception; /* or else what is taken */
	uint64_t from;
	uint64_t to;
};

struct unit;

struct unit_ops {
	const char *format;
	int cycle_threshold; /* the default */
	/* Describes the event in @aux, and returns the options for raw buffers. */
	char *(*configure)(struct aux *aux,
			   const struct unit_settings *settings);
	/* If set, the trace shows no instruction until one of these follows. */
	bool (*is_waypoint)(const struct log_site *site);

	void (*start)(struct unit *unit, uint64_t pc);
	void (*step)(struct unit *unit, const struct step *step);
	void (*stop)(struct unit *unit, uint64_t pc);
};

struct truth {
	GHashTable *threads; /* struct thread_truth, by tid */
	uint64_t switches; /* between instructions that are traced */
	uint64_t cycles; /* the sum of all cycle packets */
	uint64_t by_handler[HANDLERS]; /* instructions */
	uint64_t text_start; /* of the kernel; modules may lie below */
	uint64_t for_perf; /* instructions that perf finds without any thread */
};

struct thread_truth {
	uint32_t pid;
	uint32_t tid;
	uint64_t instructions;
	uint64_t nanoseconds; /* unstretched */
};

/* One CPU's unit. Nothing in it but @truth knows of tasks. */
struct unit {
	const struct unit_ops *ops;
	const struct unit_settings *settings;
	const struct trace *trace;
	const struct clock *clock;
	struct aux *aux;
	struct truth *truth;
	unsigned int cpu;
	void *private; /* of @ops, freed with the unit */

	size_t index; /* of the instruction at hand */
	uint64_t time; /* the guest's counter */
	uint32_t context; /* CONTEXTIDR or CR3, as the step leaves it */
	uint64_t halted; /* cycles for which the core's clock stood still */
	bool woke; /* it did so just before this step */
};

extern const struct unit_ops etm_ops, pt_ops;

/* Traces the @spans of its CPU. */
void unit_run(struct unit *unit, const GArray *spans);

static inline bool is_kernel(uint64_t pc)
{
	return pc >> 63;
}

static inline bool unit_traces(const struct unit *unit, uint64_t pc)
{
	return is_kernel(pc) ? !unit->settings->user_only :
			       !unit->settings->kernel_only;
}

static inline uint64_t unit_cycles(const struct unit *unit)
{
	return clock_cycles(unit->clock, unit->time) - unit->halted;
}

static inline uint64_t unit_counter(const struct unit *unit)
{
	return clock_counter(unit->clock, unit->time);
}

#endif /* LAB_UNIT_H */
