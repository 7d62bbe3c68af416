/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `tidemark report`: its keys, its sums, and its table. */
#ifndef TMK_TABLES_REPORT_H
#define TMK_TABLES_REPORT_H

#include "analysis/groups.h"
#include "tables/fields.h"
#include "tables/measures.h"
#include "session/decode.h"
#include "util/set.h"

enum tmk_by_task {
	TMK_BY_NO_TASK,
	TMK_BY_PROCESS,
	TMK_BY_THREAD
};

struct tmk_report {
	const struct tidemark_request *request;
	struct tmk_query *query; /* NULL while it is only described */
	struct tmk_needs needs;
	GStrv order; /* names of columns */
	bool order_is_keys; /* it only stands in for --by, and the largest share comes first */

	enum tmk_by_task by_task;
	bool by_event;
	bool by_comm;
	bool by_mode;
	bool by_address; /* of data, so that processes are kept apart */
	bool ranks_loads;
	const struct tmk_field *keys[TMK_MAX_KEYS];
	size_t key_count;
	int cacheline; /* the index of that key, or -1 */

	struct tmk_group_table *groups;
	struct tmk_total *totals; /* for each event */
	struct tmk_set *latencies; /* these two are NULL unless they are wanted */
	struct tmk_set *touches;

	/* With --children. */
	bool has_children;
	struct tmk_group_table *inclusive;
	GHashTable *visits;
	bool has_stacks; /* some row had one */
};

/* One thread's additions to the inclusive sums. */
struct tmk_children;

struct tmk_children *tmk_children_create(struct tmk_report *report,
					 struct tmk_namer *namer);
/* The rows have @key themselves. */
void tmk_children_add(struct tmk_children *children,
		      const struct tmk_group_key *key,
		      const struct tmk_row *rows, size_t count);
/* Call this before each set of rows. */
void tmk_children_begin(struct tmk_children *children,
			const struct tmk_rows *rows);
/* Adds what was held back, and frees @children. */
void tmk_children_finish(struct tmk_children *children);
/*
 * Ends all adding, and gives the report an empty group for each that only has
 * children. Returns the key of each inclusive group, by that of the report's.
 */
GHashTable *tmk_children_join(const struct tmk_report *report);

/* Tells of each key that none of @groups has a value for. Some are then an error. */
int tmk_report_check_keys(const struct tmk_report *report,
			  const GPtrArray *groups, struct tmk_error *err);

/* Sets the keys from @list, and from the columns to sort by. */
int tmk_report_choose_keys(struct tmk_report *report, const char *list,
			   struct tmk_error *err);

/* A key's value is its cell in one word, which is 0 if that is empty. */
static inline u64 tmk_pack_key(const struct tmk_field *field,
			       const struct tmk_row *row)
{
	struct tmk_cell cell = field->get(row, NULL);

	return cell.is_set ? cell.number + (field->column.type != TMK_TEXT) : 0;
}

static inline struct tmk_cell tmk_report_key(const struct tmk_report *report,
					     const struct tmk_group_key *key,
					     size_t index)
{
	return tmk_cell_if(key->values[index],
			   key->values[index] -
				   (report->keys[index]->column.type !=
				    TMK_TEXT));
}

/* Fails if the report lacks a column that it is to be sorted by. */
int tmk_report_list_columns(const struct tmk_report *report,
			    struct tmk_schema *schema, struct tmk_error *err);

int tmk_report_write(const struct tmk_report *report, struct tmk_error *err);

#endif
