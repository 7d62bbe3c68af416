/* SPDX-License-Identifier: GPL-2.0-only */
/* Other users of ftrace and kprobes, whose code may run inside a switch. */
#ifndef TMK_RECORD_TRACERS_H
#define TMK_RECORD_TRACERS_H

#include "util/types.h"

enum tmk_tracers {
	TMK_TRACERS_ELSEWHERE, /* or none at all */
	TMK_TRACERS_MAYBE_BEFORE, /* but none between the switch and our hook */
	TMK_TRACERS_ON_PATH, /* or it cannot be told */
};

/*
 * @own is how many ftrace users of the hooked function are ours. If @name is not
 * NULL, it gets the function that decided the answer, for the caller to free.
 */
enum tmk_tracers tmk_tracers_find(unsigned int own, bool with_kprobes,
				  char **name);

#endif
