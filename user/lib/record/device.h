/* SPDX-License-Identifier: GPL-2.0-only */
/* Markers from the module: a recording on /dev/tidemark. */
#ifndef TMK_RECORD_DEVICE_H
#define TMK_RECORD_DEVICE_H

#include "record/rings.h"

/* Starts the recording. @flags are TMK_START_*. */
int tmk_device_start(u64 ring_size, u32 flags, struct tmk_rings **rings,
		     struct tmk_error *err);

#endif /* TMK_RECORD_DEVICE_H */
