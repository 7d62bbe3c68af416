/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAB_SPLICE_H
#define LAB_SPLICE_H

#include "tools/aux.h"
#include "tools/clock.h"
#include "tools/perf_file.h"

/*
 * Makes the first event of @file the trace unit that produced @aux, and puts
 * every time in the file on @clock. @tid is the recorded command's, or -1.
 */
void splice_aux(struct perf_file *file, struct aux *aux,
		const struct clock *clock, uint32_t tid);

#endif /* LAB_SPLICE_H */
