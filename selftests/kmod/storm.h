/* SPDX-License-Identifier: GPL-2.0-only */
/* Switches on every CPU, and the kernel's count of them at an exact moment. */
#ifndef TMK_SELFTEST_STORM_H
#define TMK_SELFTEST_STORM_H

#include "support.h"

struct storm {
	pid_t leaders[CPU_SETSIZE];
	int count;
};

/* Exactly @switches switches ended before @stamp, and no other had begun. */
struct checkpoint {
	__u64 stamp;
	__u64 switches;
};

/* The switches between two checkpoints, as the records tell them. */
struct span {
	struct checkpoint from;
	struct checkpoint to;
	__u64 written;
	__u64 lost;
};

/* These return 0 or a negative errno, and want CPUs numbered without holes. */
int storm_start(struct storm *storm);
int take_checkpoint(struct checkpoint *checkpoint);

void storm_stop(struct storm *storm);
void span_add(struct span *span, const union record *record);

#endif /* TMK_SELFTEST_STORM_H */
