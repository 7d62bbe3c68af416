/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts together the parts of a sample's call chain, which may lie in two records. */
#ifndef TMK_CAPTURE_PERF_CHAIN_H
#define TMK_CAPTURE_PERF_CHAIN_H

#include "capture/perf_sample.h"

/* Linux 6.19 writes the user's part when the thread leaves the kernel. */
#define TMK_PERF_CALLCHAIN_DEFERRED 22

struct tmk_set *tmk_perf_deferred_create(void);

/* @record is one of those, without its @trailer. False if it is damaged. */
bool tmk_perf_add_deferred(struct tmk_perf_file *perf,
			   const struct tmk_file *file,
			   const struct tmk_perf_record *record,
			   const struct tmk_perf_sample *trailer);

/* A copy that outlasts the record, or NULL. @memory comes to own it. */
const struct tmk_chain *
tmk_perf_keep_chain(const struct tmk_perf_file *perf,
		    const struct tmk_perf_sample *sample, GPtrArray *memory,
		    struct tmk_notes *notes);

#endif
