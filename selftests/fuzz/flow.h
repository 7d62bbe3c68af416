/* SPDX-License-Identifier: GPL-2.0-only */
/* What the targets for PT and ETM add to flow.c. */
#ifndef TMK_FUZZ_FLOW_H
#define TMK_FUZZ_FLOW_H

#include "../cli/lib/etm.h"
#include "../cli/test.h"

#define FUZZ_CODE_SIZE 64

/* Maps a fixed program that has FUZZ_CODE_SIZE bytes of @code in it. */
void fuzz_load_program(struct capture *c, const uint8_t *code);
/* Adds trace that runs through the fixed part and into the other. */
void fuzz_add_seed(struct capture *c);

#endif
