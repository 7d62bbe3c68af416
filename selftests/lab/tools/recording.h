/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording of the guest with its log, and the capture that is made of them. */
#ifndef LAB_RECORDING_H
#define LAB_RECORDING_H

#include "tools/aux.h"
#include "tools/perf_file.h"

struct recording {
	const char *dir;
	struct trace trace;
	GArray *symbols;
	struct perf_file perf; /* has no events if there are only markers */
	bool one_command;
};

void recording_open(struct recording *recording, const char *log,
		    const char *dir);

/* An array of struct span: where the trace unit of @cpu is on. */
GArray *recording_spans(const struct recording *recording, unsigned int cpu);

/*
 * Creates the capture @out, with @aux in its perf.data or else in the raw
 * buffers @format.CPU.
 */
void recording_save(struct recording *recording, struct aux *aux,
		    const struct clock *clock, const char *format,
		    const char *out);

#endif /* LAB_RECORDING_H */
