/* SPDX-License-Identifier: GPL-2.0-only */
/* An imaginary kernel, with the module loaded. */
#ifndef CLI_KERNEL_H
#define CLI_KERNEL_H

#include "capture.h"

#define KERNEL_BUILD_ID "the kernel that ran."

uint64_t kernel_address(const char *function);
/* An instruction inside @function. */
uint64_t kernel_pc(const char *function);

/* Tells perf's part of the capture where the kernel was, and which build. */
void kernel_describe(struct capture *c);
/* Moves the kallsyms of a saved capture to where perf caches them. */
void kernel_move_to_cache(void);

/* As another boot has them, @shift bytes from where this one does. */
void kernel_save_kallsyms(const char *path, uint64_t shift);
void kernel_save_vmlinux(const char *path, uint64_t shift,
			 const char *build_id);

#endif /* CLI_KERNEL_H */
