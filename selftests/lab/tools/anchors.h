/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The time of each instruction. Under -icount the counter advances by one for
 * an instruction on any CPU, and jumps while all CPUs wait. The guest's own
 * reads anchor that count, so every stamp it took falls in its right place.
 */
#ifndef LAB_ANCHORS_H
#define LAB_ANCHORS_H

#include "tools/trace.h"

/* Stands for the time of an instruction that halts its CPU. */
#define ANCHOR_WAIT 0

struct anchor {
	uint64_t position; /* in the order of execution over all CPUs */
	uint64_t time;
};

/* Replaces the position that each instruction holds as its time. */
void anchors_apply(GArray *anchors, struct trace *trace);

#endif /* LAB_ANCHORS_H */
