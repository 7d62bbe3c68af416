/* SPDX-License-Identifier: GPL-2.0-only */
/* What doctor and status ask about BPF. Neither attaches anything. */
#ifndef TMK_RECORD_BPF_STATUS_H
#define TMK_RECORD_BPF_STATUS_H

#include "util/error.h"

/* Fails, with the cause, unless the kernel takes the programs that write markers. */
int tmk_bpf_try(struct tmk_error *err);

/*
 * For each running recording, a GArray of struct tmk_ring_counts. NULL without
 * CAP_SYS_ADMIN, which it takes to look into another process's maps.
 */
GPtrArray *tmk_bpf_find_recordings(void);

#endif
