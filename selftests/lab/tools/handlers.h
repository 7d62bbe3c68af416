/* SPDX-License-Identifier: GPL-2.0-only */
/* The truth about interrupts: for whom each instruction of a log worked. */
#ifndef TMK_TOOLS_HANDLERS_H
#define TMK_TOOLS_HANDLERS_H

#include "trace.h"

enum handler {
	HANDLER_TASK,
	HANDLER_IRQ,
	HANDLER_SOFTIRQ,
	HANDLER_NMI,
	HANDLERS
};

extern const char *const handler_names[HANDLERS];

/* Sets the handler of every instruction. */
void handlers_find(struct trace *trace, const GArray *symbols);

/* How @site changes the depth of calls: by 1, 0 or -1. */
int call_depth_change(const struct log_site *site, bool is_arm64);

#endif
