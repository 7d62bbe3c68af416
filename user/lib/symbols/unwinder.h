/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the callers in the registers and stack that perf copies from a thread. */
#ifndef TMK_SYMBOLS_UNWINDER_H
#define TMK_SYMBOLS_UNWINDER_H

#include "model/chain.h"
#include "symbols/cfi.h"

/* The rule at an address of the thread, or NULL. */
typedef const struct tmk_frame_rule *(*tmk_find_rule_fn)(void *data, u64 ip);

/*
 * Appends to @ips an address in each frame, the innermost first: the one that
 * was about to run, or one inside the call. @machine is an EM_*. Returns whether
 * it reached the outermost frame.
 */
bool tmk_unwind_copy(const struct tmk_stack_copy *copy, int machine,
		     tmk_find_rule_fn find_rule, void *data, GArray *ips);

#endif
