/* SPDX-License-Identifier: GPL-2.0-only */
/* A program that the machine's compiler builds, with debug information. */
#ifndef CLI_COMPILED_H
#define CLI_COMPILED_H

#include "capture.h"

#define COMPILED_BASE 0x10000000

/* Builds root/prog from prog.c, and maps its code for @task. */
void compiled_load(struct capture *c, const struct task *task);

/* Where a symbol of it, or the label inside its inlined function, is mapped. */
uint64_t compiled_address(const char *name);

#endif
