/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who had each CPU lately. Only the end of a wait tells which CPU it was for, so
 * its holders are looked up then.
 */
#ifndef TMK_ANALYSIS_HOLDERS_H
#define TMK_ANALYSIS_HOLDERS_H

#include "model/history.h"

struct tmk_holders {
	GArray *cpus;
};

void tmk_holders_init(struct tmk_holders *holders);
void tmk_holders_deinit(struct tmk_holders *holders);

void tmk_holders_add(struct tmk_holders *holders,
		     const struct tmk_handover *handover);

/* @task is NULL if no record names it. */
typedef void (*tmk_holder_fn)(void *data, const struct tmk_task *task,
			      struct tmk_period period);

/*
 * Calls @fn for parts that add up to @period, the latest first. Returns false if the
 * earliest holders have been forgotten.
 */
bool tmk_holders_walk(const struct tmk_holders *holders, int cpu,
		      struct tmk_period period, tmk_holder_fn fn, void *data);

#endif
