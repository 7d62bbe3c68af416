/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's --itrace: which samples to make of a trace. */
#ifndef TMK_INJECT_ITRACE_H
#define TMK_INJECT_ITRACE_H

#include "util/error.h"
#include "util/types.h"

#define TMK_MAX_CHAIN 1024
#define TMK_MAX_BRANCHES 1024

/* The perf events that inject adds. The first are SPE's. */
enum tmk_kind {
	TMK_KIND_L1D_MISS,
	TMK_KIND_L1D_ACCESS,
	TMK_KIND_LLC_MISS,
	TMK_KIND_LLC_ACCESS,
	TMK_KIND_TLB_MISS,
	TMK_KIND_TLB_ACCESS,
	TMK_KIND_BRANCH,
	TMK_KIND_BRANCH_MISS,
	TMK_KIND_REMOTE_ACCESS,
	TMK_KIND_OPERATIONS, /* SPE's "instructions" */
	TMK_KIND_MEMORY,
	TMK_KIND_INSTRUCTIONS,
	TMK_KIND_BRANCHES,
	TMK_KIND_ADDRESSES, /* traced, where the code is missing */
	TMK_KIND_SIDEBAND,
	TMK_KINDS
};

struct tmk_itrace {
	u32 kinds; /* a bit for each */
	u32 branch_types; /* a bit for each enum tmk_branch that makes a sample */
	u64 period; /* 0 if inject is to choose */
	bool period_is_time; /* in nanoseconds, and not instructions */
	u32 chain; /* the most entries, or 0 for none */
	u32 branches;
};

/* @letters may be NULL, for the default. */
int tmk_itrace_parse(struct tmk_itrace *itrace, const char *letters,
		     struct tmk_error *err);

#endif
