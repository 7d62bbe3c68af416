/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where and when perf may have lost the record of a mapping. */
#ifndef TMK_CAPTURE_PERF_LOSSES_H
#define TMK_CAPTURE_PERF_LOSSES_H

#include "capture/perf_sample.h"

struct tmk_perf_losses {
	struct tmk_perf_file *perf;
	/* The time of the latest record, by CPU, or by tid if it names none. */
	GArray *by_cpu;
	GHashTable *by_tid;
	bool has_counts; /* perf told which events lost records */
	bool counts_mappings; /* one of those events also records mappings */
};

void tmk_perf_losses_init(struct tmk_perf_losses *losses,
			  struct tmk_perf_file *perf);
void tmk_perf_losses_deinit(struct tmk_perf_losses *losses);

/* For each record of the kernel, in the order of the file. */
void tmk_perf_losses_see(struct tmk_perf_losses *losses, u32 type,
			 const struct tmk_perf_sample *sample);

/* Empties sideband->lost_maps if perf's counts show that none was lost. */
void tmk_perf_losses_finish(struct tmk_perf_losses *losses);

#endif /* TMK_CAPTURE_PERF_LOSSES_H */
