/* SPDX-License-Identifier: GPL-2.0-only */
/* Passes on all of a perf.data that is not trace. */
#ifndef TMK_CAPTURE_PERF_COPY_H
#define TMK_CAPTURE_PERF_COPY_H

#include "capture/perf_file.h"

struct tmk_original tmk_perf_original(const struct tmk_perf_file *perf);

#endif
