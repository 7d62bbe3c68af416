/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of `tidemark sched`. */
#ifndef TMK_TABLES_SCHED_H
#define TMK_TABLES_SCHED_H

#include "analysis/times.h"
#include "format/table.h"

struct tmk_sched {
	const struct tidemark_request *request;
	const struct tmk_query *query; /* NULL while it is only described */
	struct tmk_times times;
	GStrv order; /* the columns to sort by */
	bool is_text;
	bool hides_other; /* for lack of room */
};

struct tmk_sched_item {
	const struct tmk_times_row *row;
	const struct tmk_pair *pair; /* if each has an item */
};

/* The fill() of a struct tmk_table, for the two types above. */
void tmk_sched_fill(const void *data, const void *item,
		    struct tmk_table_row *row);

#endif
