/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `tidemark report`: its keys, its sums, and its table. */
#ifndef TMK_FORMAT_REPORT_H
#define TMK_FORMAT_REPORT_H

#include "analysis/groups.h"
#include "format/fields.h"
#include "format/measures.h"
#include "format/output.h"
#include "util/set.h"

enum tmk_by_task {
	TMK_BY_NO_TASK,
	TMK_BY_PROCESS,
	TMK_BY_THREAD
};

struct tmk_report {
	struct tmk_output output;
	enum tmk_format format;
	GStrv order; /* names of columns */
	bool order_is_keys; /* it only stands in for --by, and the largest share comes first */
	double percent_limit;

	enum tmk_by_task by_task;
	bool by_event;
	bool by_comm;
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
/* These two are as in struct tmk_output_ops. */
void tmk_children_gap(struct tmk_children *children);
void tmk_children_end_stream(struct tmk_children *children);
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
static inline u64 tmk_pack_cell(struct tmk_cell cell)
{
	return cell.kind == TMK_CELL_EMPTY ?
		       0 :
		       cell.number + (cell.kind != TMK_CELL_TEXT);
}

static inline struct tmk_cell tmk_report_key(const struct tmk_report *report,
					     const struct tmk_group_key *key,
					     size_t index)
{
	enum tmk_cell_kind kind = report->keys[index]->kind;

	return tmk_cell_if(key->values[index], kind,
			   key->values[index] - (kind != TMK_CELL_TEXT));
}

/* Fails if the report lacks a column that it is to be sorted by. */
int tmk_report_check_order(const struct tmk_report *report,
			   struct tmk_error *err);

int tmk_report_print(const struct tmk_report *report, struct tmk_error *err);

#endif
