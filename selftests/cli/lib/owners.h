/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the owner that a row must get beside the trace that makes the row. */
#ifndef CLI_OWNERS_H
#define CLI_OWNERS_H

#include "capture.h"

const char *exactly(const struct task *task);
/* Ambiguous, whichever of the two is given as the likelier. */
const char *either(const struct task *a, const struct task *b);
const char *nobody(void);
/* For a row that the evidence may or may not settle. */
const char *never_wrong(const struct task *owner, const struct task *other);

/* Rows come CPU by CPU, so declare them in that order. */
void next_row(struct capture *c, const char *owner);
/* Adds an SPE record in a kernel function, or in user code for NULL. */
void sample(struct capture *c, uint64_t time, const char *function,
	    const char *owner);

/* Saves the capture, decodes it and checks every row. */
void expect_owners(struct capture *c);
/* Checks what "tidemark script @arguments" makes of files that are saved. */
void expect_owners_from(const struct capture *c, const char *arguments);

#endif /* CLI_OWNERS_H */
