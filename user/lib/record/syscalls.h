/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls of this machine's 64-bit programs. */
#ifndef TMK_RECORD_SYSCALLS_H
#define TMK_RECORD_SYSCALLS_H

#include "util/types.h"

enum tmk_first_argument {
	TMK_TAKES_OTHER,
	TMK_TAKES_FUTEX,
	TMK_TAKES_DESCRIPTOR,
};

/* NULL if the headers of this build had none of that number. */
const char *tmk_syscall_name(u32 number);

enum tmk_first_argument tmk_syscall_takes(const char *name);

#endif
