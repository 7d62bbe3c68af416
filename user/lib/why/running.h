/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Divides the time for which a thread ran on the path among its stacks. Only the
 * samples or trace that lie in those parts count.
 */
#ifndef TMK_WHY_RUNNING_H
#define TMK_WHY_RUNNING_H

#include "session/decode.h"
#include "why/stacks.h"

enum tmk_runner_kind {
	TMK_RUNNER_OF_CALL,
	TMK_RUNNER_OF_USUAL_CALLS,
	TMK_RUNNER_IN_THE_WAY, /* it had the CPU that the call waited for, and gets no shares */
};

/* One thread's running parts of one kind. */
struct tmk_runner {
	const struct tmk_task
		*role; /* the thread, but the caller for that of a usual call */
	u64 kind;
	u64 ns;
	u64 span_ns; /* the same with the hard interrupts in between */
	struct tmk_part longest; /* it holds a reference to its hop */
	u64 first; /* when it first ran */
};

struct tmk_running_share {
	const struct tmk_why_stack
		*stack; /* NULL for the time that no sample stands for */
	u64 ns;
	u64 samples;
	bool has_misses;
	u64 l1_misses;
	u64 llc_misses;
};

struct tmk_running;

/* With @by_span, it can also tell the stack of a single part. */
struct tmk_running *tmk_running_create(bool by_span);
void tmk_running_destroy(struct tmk_running *running);

/* Takes each part of every call, in the order in which they are found. */
void tmk_running_add(struct tmk_running *running, const struct tmk_task *role,
		     bool is_usual, const struct tmk_part *part);

/* Reads the samples and the trace. @finder must have a namer of the query's images. */
int tmk_running_measure(struct tmk_running *running, struct tmk_query *query,
			const struct tmk_waits *waits,
			struct tmk_stack_finder *finder, struct tmk_error *err);

/* What the decode needs for that. */
struct tmk_needs tmk_running_needs(const struct tmk_query *query);

/* A runner's shares add up to its time. */
void tmk_running_divide(struct tmk_running *running,
			void (*fn)(void *data, const struct tmk_runner *runner,
				   const struct tmk_running_share *share),
			void *data);

/* The commonest stack of a runner, if most of its samples have that function. Divide first. */
const struct tmk_why_stack *
tmk_running_main_stack(const struct tmk_running *running,
		       const struct tmk_task *role, enum tmk_runner_kind kind);

/* The commonest stack of the run that holds @part, or NULL. Divide first. */
const struct tmk_why_stack *
tmk_running_stack_of(const struct tmk_running *running,
		     const struct tmk_part *part);

#endif
