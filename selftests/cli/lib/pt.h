/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel PT packets from libipt's encoder, added to the current CPU's trace. */
#ifndef CLI_PT_H
#define CLI_PT_H

#include "capture.h"

extern const struct unit pt_unit;

/* PSB, TSC and PSBEND. */
void pt_sync(struct capture *c, uint64_t time);
void pt_time(struct capture *c, uint64_t time);
void pt_enable(struct capture *c, uint64_t ip);
void pt_disable(struct capture *c);
void pt_branch(struct capture *c, uint64_t ip);
/* Gives only the low 16 bits, as hardware does for a target nearby. */
void pt_branch_near(struct capture *c, uint64_t ip);
/* OVF, and the time and address at which the trace resumes. */
void pt_overflow(struct capture *c, uint64_t time, uint64_t ip);

#endif /* CLI_PT_H */
