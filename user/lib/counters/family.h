/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that perf started, and its descendants. */
#ifndef TMK_COUNTERS_FAMILY_H
#define TMK_COUNTERS_FAMILY_H

#include "model/tasks.h"

/* A set of processes, or NULL if the capture names no command. */
struct tmk_set *tmk_family_create(const struct tmk_sideband *sideband,
				  const struct tmk_tasks *tasks);

#endif /* TMK_COUNTERS_FAMILY_H */
