/* SPDX-License-Identifier: GPL-2.0-only */
/* Files for other tools. Each function decodes the query, and writes to its descriptor. */
#ifndef TMK_EXPORT_EXPORT_H
#define TMK_EXPORT_EXPORT_H

#include "analysis/time_tree.h"

int tmk_export_perfetto(struct tmk_query *query, struct tmk_error *err);

int tmk_export_folded(struct tmk_query *query, enum tmk_profile profile,
		      struct tmk_error *err);
int tmk_export_pprof(struct tmk_query *query, enum tmk_profile profile,
		     struct tmk_error *err);

/* @binary is what --binary names, or NULL. */
int tmk_export_llvm(struct tmk_query *query, const char *binary,
		    struct tmk_error *err);
int tmk_export_bolt(struct tmk_query *query, const char *binary,
		    struct tmk_error *err);

#endif
