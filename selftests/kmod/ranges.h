/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to TMK_CMD_GET_TEXT. */
#ifndef TMK_SELFTEST_RANGES_H
#define TMK_SELFTEST_RANGES_H

#include <stdbool.h>

#include "support.h"

#define MAX_RANGES 1024

struct text {
	struct {
		__u64 start, end;
	} ranges[MAX_RANGES];
	int count;
	int malformed;
};

/* Zero if the ranges came, as whole pages and in order. */
int read_text(struct text *text);
bool covers(const struct text *text, __u64 start, __u64 end);

#endif /* TMK_SELFTEST_RANGES_H */
