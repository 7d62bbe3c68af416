/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The library never prints or exits. A function that fails returns a negative
 * errno and leaves a sentence for the user in its struct tmk_error.
 */
#ifndef TMK_UTIL_ERROR_H
#define TMK_UTIL_ERROR_H

#include "tidemark.h"
#include "util/types.h"

/* The code for a mistake in what the user typed. No system call gives it. */
#define TMK_EUSAGE TIDEMARK_EUSAGE

struct tmk_error {
	int code;
	char message[1024];
};

/* Sets the message and returns -@code. */
int tmk_fail(struct tmk_error *err, int code, const char *fmt, ...)
	__printf(3, 4);

/* The same for a failed system call: appends the text of errno. */
int tmk_fail_errno(struct tmk_error *err, const char *fmt, ...) __printf(2, 3);

#endif /* TMK_UTIL_ERROR_H */
