/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks that the records of a recording follow from each other. */
#ifndef TMK_SELFTEST_TALLY_H
#define TMK_SELFTEST_TALLY_H

#include <stdbool.h>

#include "support.h"

struct tally {
	int broken; /* records that do not follow from the one before */
	int starts;
	int stops;
	int losses;
	__u64 switches;
	int mine; /* switches to this process */
	int empty; /* brackets with the same stamp at both ends */
	int detours;
};

/* Checks too that every stamp lies between @begin and now. */
struct tally tally_up(const struct recording *recording, __u64 begin);

/* The scheduler's own count, over all CPUs. */
__u64 kernel_switches(void);

#endif /* TMK_SELFTEST_TALLY_H */
