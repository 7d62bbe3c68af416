/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel PT packets , added to the current CPU's trace. */
#ifndef CLI_PT_H
#define CLI_PT_H

#include "capture.h"

extern const struct unit pt_unit;
/* With CYC packets, and an MTC packet at every tick of a 10 MHz crystal. */
extern const struct unit pt_cycles_unit;

#define PT_CRYSTAL_NS 100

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

/* A PSB while tracing is on, just before the instruction at @ip. */
void pt_sync_at(struct capture *c, uint64_t time, uint64_t ip);
/* The same in a virtual machine, whose clock says @time. */
void pt_sync_in_guest(struct capture *c, uint64_t time, uint64_t ip);
/* A TNT packet: a 1 for each branch taken, and a 0 for each that was not. */
void pt_bits(struct capture *c, const char *bits);
/* A FUP packet. */
void pt_at(struct capture *c, uint64_t ip);
/* As when a branch to @ip leaves the range of an address filter. */
void pt_disable_at(struct capture *c, uint64_t ip);
void pt_cycles(struct capture *c, uint64_t cycles);
void pt_tick(struct capture *c, uint64_t time);
void pt_guest(struct capture *c, bool inside);
void pt_word_size(struct capture *c, unsigned int bits);
void pt_transaction(struct capture *c, bool inside, bool aborted);
void pt_ptwrite(struct capture *c, uint64_t ip);

#endif /* CLI_PT_H */
