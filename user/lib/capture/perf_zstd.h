/* SPDX-License-Identifier: GPL-2.0-only */
/* The compressed records of one file are one zstd stream of plain records. */
#ifndef TMK_CAPTURE_PERF_ZSTD_H
#define TMK_CAPTURE_PERF_ZSTD_H

#include "capture/perf_reader.h"

struct tmk_perf_inflater {
	struct ZSTD_DCtx_s *zstd;
	struct tmk_file *plain;
};

/* Appends to @plain, which the first call creates and @perf owns. */
int tmk_perf_inflate(struct tmk_perf_inflater *inflater,
		     struct tmk_perf_file *perf,
		     const struct tmk_perf_record *record,
		     struct tmk_error *err);
void tmk_perf_inflater_deinit(struct tmk_perf_inflater *inflater);

#endif /* TMK_CAPTURE_PERF_ZSTD_H */
