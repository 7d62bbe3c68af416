/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's records about tasks, switches, mappings and losses. */
#ifndef TMK_CAPTURE_PERF_SIDEBAND_H
#define TMK_CAPTURE_PERF_SIDEBAND_H

#include "capture/perf_sample.h"

/* @record is without its trailer. Returns false if it is too short. */
bool tmk_perf_add_sideband(struct tmk_perf_file *perf,
			   const struct tmk_perf_record *record,
			   const struct tmk_perf_sample *trailer);

/* Notes that the file ends early. Call it after the last record. */
void tmk_perf_add_cut(struct tmk_sideband *sideband);

#endif /* TMK_CAPTURE_PERF_SIDEBAND_H */
