/* SPDX-License-Identifier: GPL-2.0-only */
/* One decode, from a capture to an output. This is all that a command needs. */
#ifndef TMK_PIPELINE_PIPELINE_H
#define TMK_PIPELINE_PIPELINE_H

#include "base/notes.h"
#include "output/output.h"

/* Evidence to do without, to see what it is worth. */
#define TMK_IGNORE_MARKERS BIT(0)
#define TMK_IGNORE_CONTEXT BIT(1)
#define TMK_IGNORE_SWITCH_RECORDS BIT(2)
#define TMK_IGNORE_ADDRESS_RULE BIT(3)
#define TMK_IGNORE_KERNEL_TEXT BIT(4)

/* Lists in perf's syntax. Each may be NULL. */
struct tmk_filter_options {
	char *pids;
	char *tids;
	char *comms;
	char *cpus;
	char *times;
	char **events;
	gboolean exact_only;
};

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
	struct tmk_filter_options filter;
	/* Optional. Called now and then, by one thread at a time. */
	void (*progress)(size_t done, size_t total);
};

struct tmk_summary {
	u64 rows[TMK_CONFIDENCES];
};

/*
 * Writes the output's bytes to @fd. Fails with -TMK_EUSAGE if the options are
 * at fault, and with -EPIPE if the reader has gone.
 */
int tmk_decode(const struct tmk_options *options, struct tmk_output *output,
	       int fd, struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err);

#endif /* TMK_PIPELINE_PIPELINE_H */
