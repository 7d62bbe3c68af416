/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting with stock perf: a group at each switch, and the rest beside it. */
#ifndef TMK_RECORD_COUNT_H
#define TMK_RECORD_COUNT_H

#include "util/error.h"

/* Each is NULL if no event is counted that way. */
struct tmk_count_plan {
	char *groups; /* for 'perf record': one for each kind of core */
	char *beside; /* a list of events for 'perf stat' */
};

/*
 * Sorts the events of @lists, which may be NULL, and has @perf try them. Call
 * tmk_count_plan_deinit() also if this fails.
 */
int tmk_count_plan_init(struct tmk_count_plan *plan, const char *perf,
			char **lists, struct tmk_error *err);
void tmk_count_plan_deinit(struct tmk_count_plan *plan);

/* What @perf_argv must have, to be told when to stop. */
#define TMK_COUNT_CONTROL "--control=fd:0,0"

/*
 * Runs perf while @command does, which may be NULL, and has the groups on @cpus
 * read once more at the end. @status is the command's, or else perf's.
 */
int tmk_count_run(char **perf_argv, char **command, const char *cpus,
		  int *status, struct tmk_error *err);

struct tmk_count_beside;

/* Reads @events at intervals into the capture @dir, until it is finished. */
int tmk_count_beside_start(const char *perf, const char *events, int dir,
			   struct tmk_count_beside **beside,
			   struct tmk_error *err);

/* Reads a last time, and frees @beside. */
int tmk_count_beside_finish(struct tmk_count_beside *beside,
			    struct tmk_error *err);

#endif /* TMK_RECORD_COUNT_H */
