/* SPDX-License-Identifier: GPL-2.0-only */
/* Watches the calls of functions, through the kernel's uprobes. */
#ifndef TMK_FLIGHT_PROBES_H
#define TMK_FLIGHT_PROBES_H

#include "flight/target.h"
#include "model/event.h"

/* Times are on CLOCK_MONOTONIC_RAW. */
struct tmk_call {
	const struct tmk_target *target;
	struct tmk_ids ids;
	u64 begin;
	u64 end; /* the same, if the target takes any call */
};

struct tmk_probes;

/* @targets is of struct tmk_target, and must outlive the result. */
struct tmk_probes *tmk_probes_create(const GArray *targets,
				     struct tmk_error *err);
void tmk_probes_destroy(struct tmk_probes *probes);

/* Readable when there may be calls to take. */
int tmk_probes_fd(const struct tmk_probes *probes);

/* Appends the struct tmk_call that meet their targets. Returns how many probe hits were lost. */
u64 tmk_probes_take(struct tmk_probes *probes, GArray *calls);

/* Appends to the marker file @fd the calls that ran between two stamps. */
int tmk_probes_write(struct tmk_probes *probes, u64 from, u64 until, int fd,
		     struct tmk_error *err);

#endif
