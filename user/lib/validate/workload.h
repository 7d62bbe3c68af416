/* SPDX-License-Identifier: GPL-2.0-only */
/* The workload of tidemark validate, and what is known to be true of it. */
#ifndef TMK_VALIDATE_WORKLOAD_H
#define TMK_VALIDATE_WORKLOAD_H

#include "util/error.h"
#include "util/types.h"

#define TMK_VALIDATE_THREADS 4

/* One call of a loop that only one thread runs, with the counter before and after. */
struct tmk_lap {
	u64 begin;
	u64 end;
};

struct tmk_truth_thread {
	u32 tid;
	u64 code_start;
	u64 code_end;
	u64 instructions; /* in all its laps */
	GArray *laps;
};

struct tmk_truth {
	u32 pid;
	struct tmk_truth_thread threads[TMK_VALIDATE_THREADS];
};

/* The two CPUs that it runs on, for -C. The caller frees it. */
char *tmk_workload_cpus(void);
/* Runs it in this process, and writes the truth into the directory @capture. */
int tmk_workload_run(const char *capture, struct tmk_error *err);

/* Call tmk_truth_deinit() also if this fails. */
int tmk_truth_read(struct tmk_truth *truth, const char *capture,
		   struct tmk_error *err);
void tmk_truth_deinit(struct tmk_truth *truth);

/* The first of the loops, which are written in assembly. */
void tmk_loops(u64 rounds);

#endif
