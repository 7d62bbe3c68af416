/* SPDX-License-Identifier: GPL-2.0-only */
/* Markers from BPF: the reading side of markers.bpf.c. */
#ifndef TMK_RECORD_BPF_RINGS_H
#define TMK_RECORD_BPF_RINGS_H

#include "record/rings.h"

/* Starts the recording. @flags are TMK_START_*. */
int tmk_bpf_rings_start(u64 ring_size, u32 flags, struct tmk_rings **rings,
			struct tmk_error *err);

#endif
