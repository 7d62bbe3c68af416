/* SPDX-License-Identifier: GPL-2.0-only */
/* The address filters that perf gave a PT unit. */
#ifndef TMK_DECODE_PT_FILTER_H
#define TMK_DECODE_PT_FILTER_H

#include "model/code.h"
#include "model/trace.h"

/* The caller frees it. NULL if the capture lists none. */
GArray *tmk_pt_filters(const struct tmk_unit *unit);

/* Whether tracing stops at @ip, which is in @code. */
bool tmk_pt_filters_exclude(const GArray *filters, const struct tmk_code *code,
			    u64 ip);

#endif /* TMK_DECODE_PT_FILTER_H */
