/* SPDX-License-Identifier: GPL-2.0-only */
/* What a SAMPLE record tells of how its thread came to the sampled address. */
#ifndef TMK_MODEL_CHAIN_H
#define TMK_MODEL_CHAIN_H

#include "util/cursor.h"

/* PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER. */
struct tmk_stack_copy {
	u64 abi; /* PERF_SAMPLE_REGS_ABI_NONE if there is no copy */
	u64 mask; /* of the registers that are there */
	struct tmk_cursor registers;
	struct tmk_cursor bytes; /* from the stack pointer up */
};

/* Any part may be empty. */
struct tmk_chain {
	/* Words, the innermost first, with PERF_CONTEXT_* marks. */
	struct tmk_cursor ips;
	/* The user's part, where the kernel wrote that in a record of its own. */
	struct tmk_cursor deferred;
	/* struct perf_branch_entry, the latest first. */
	struct tmk_cursor branches;
	bool branches_are_calls; /* and only those that have not returned */
	bool ips_are_cut; /* they fill all the room that there was */
	bool branches_are_cut;
	struct tmk_stack_copy copy;
};

#endif
