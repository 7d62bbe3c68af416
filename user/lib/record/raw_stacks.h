/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the registers and stacks that BPF has copied into addresses. */
#ifndef TMK_RECORD_RAW_STACKS_H
#define TMK_RECORD_RAW_STACKS_H

#include "record/live_maps.h"
#include "record/waits.bpf.h"

struct tmk_stack_reader {
	struct tmk_live_maps *maps;
	/* Where the scheduler's code lies; both are 0 if that is not known. */
	u64 scheduler_start;
	u64 scheduler_end;
	bool has_scheduler_frames; /* a wait's stack begins in BPF, and goes through that */
	bool saves_mappings; /* since perf does not trace all that have stacks */
};

/* Appends them to @ips as in struct tmk_ips. Returns false if outer frames are missing. */
bool tmk_raw_stacks_read(const struct tmk_stack_reader *reader,
			 const struct tmk_raw_stacks *raw, GArray *ips);

/* Returns the name of the call that it was in, or NULL. */
const char *tmk_raw_stacks_syscall(const struct tmk_raw_stacks *raw,
				   u64 *first_argument);

#endif
