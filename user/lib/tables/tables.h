/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables that a request can name. Each has a function that checks a request and
 * lists its columns, with no capture, and one that writes its rows.
 */
#ifndef TMK_TABLES_TABLES_H
#define TMK_TABLES_TABLES_H

#include "format/cell.h"
#include "session/query.h"

#define TMK_DECLARE_TABLE(name)                                           \
	int tmk_##name##_describe(const struct tidemark_request *request, \
				  struct tmk_schema *schema,              \
				  struct tmk_error *err);                 \
	int tmk_##name##_run(struct tmk_query *query, struct tmk_error *err)

TMK_DECLARE_TABLE(script);
TMK_DECLARE_TABLE(report);
TMK_DECLARE_TABLE(compare);
TMK_DECLARE_TABLE(sched);
TMK_DECLARE_TABLE(story);

#endif
