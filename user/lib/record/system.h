/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about the running machine that do not come from the module. */
#ifndef TMK_RECORD_SYSTEM_H
#define TMK_RECORD_SYSTEM_H

#include "capture/layout.h"
#include "util/types.h"

/* The ELF machine of this program. */
u32 tmk_system_machine(void);

/* The slowest that any core may run, or 0 if that is not known. */
u32 tmk_system_min_core_khz(void);

/* False if the kernel offers no conversion from the counter to perf's clock. */
bool tmk_system_perf_clock(struct tmk_block_clock *clock);

/* Zero if this process may trace a whole CPU, or else a negative errno. */
int tmk_system_try_perf(void);

/* Keeps perf's hooks in the scheduler until the descriptor, or -1, is closed. */
int tmk_system_hold_perf_hooks(void);

/* perf's events for the trace unit; empty without one. Free with g_strfreev(). */
char **tmk_system_trace_events(void);

/* A descriptor of the root of tracefs, or -1. */
int tmk_system_open_tracefs(void);

/* Whether ftrace has just one user, of just the function that we hook. */
bool tmk_system_ftrace_alone(int tracefs);

#endif /* TMK_RECORD_SYSTEM_H */
