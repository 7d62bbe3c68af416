/* SPDX-License-Identifier: GPL-2.0-only */
/* The first pass over a perf.data: keeps the sideband, and locates the rest. */
#ifndef TMK_CAPTURE_PERF_SCAN_H
#define TMK_CAPTURE_PERF_SCAN_H

#include "capture/capture.h"

int tmk_perf_scan(struct tmk_capture *capture, struct tmk_error *err);

#endif /* TMK_CAPTURE_PERF_SCAN_H */
