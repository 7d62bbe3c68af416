/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user asked of a command that reads a capture. */
#ifndef TMK_SESSION_OPTIONS_H
#define TMK_SESSION_OPTIONS_H

#include "model/filter.h"

/* Evidence to do without, to see what it is worth. */
#define TMK_IGNORE_MARKERS BIT(0)
#define TMK_IGNORE_CONTEXT BIT(1)
#define TMK_IGNORE_SWITCH_RECORDS BIT(2)
#define TMK_IGNORE_ADDRESS_RULE BIT(3)
#define TMK_IGNORE_KERNEL_TEXT BIT(4)

struct tmk_options {
	char *capture; /* may be NULL if there are raw buffers */
	char **raw; /* FORMAT:CPU=FILE */
	char **raw_config; /* NAME=VALUE */
	char *kallsyms;
	char *vmlinux;
	char *symfs;
	int min_core_mhz;
	int jobs;
	u32 ignore;
	bool trusts_clock; /* even where the capture contradicts it */
	struct tmk_filter_options filter;
	/* Optional. Called now and then, by one thread at a time. */
	void (*progress)(size_t done, size_t total);
};

#endif
