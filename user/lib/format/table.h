/* SPDX-License-Identifier: GPL-2.0-only */
/* A result whose rows are all known. Each row is made when it is written. */
#ifndef TMK_FORMAT_TABLE_H
#define TMK_FORMAT_TABLE_H

#include "format/formatter.h"
#include "session/query.h"

struct tmk_table_row {
	struct tmk_schema schema;
	size_t essential; /* the first so many are never left out for lack of room */
	struct tmk_cell cells[TMK_MAX_COLUMNS];
};

struct tmk_table {
	/*
	 * Adds the same columns to every row. With a NULL @item, only those matter.
	 * Several threads may call it at once.
	 */
	void (*fill)(const void *data, const void *item,
		     struct tmk_table_row *row);
	const void *data;
	const GArray *items;
	char **shown; /* more columns that are essential, or NULL */
};

/* This is where a column is declared. */
static inline void tmk_table_add(struct tmk_table_row *row, const char *name,
				 enum tmk_type type, struct tmk_cell cell)
{
	row->cells[row->schema.count] = cell;
	tmk_schema_add(&row->schema, name, type);
}

static inline void tmk_table_id(struct tmk_table_row *row, const char *name,
				u32 id)
{
	tmk_table_add(row, name, TMK_NUMBER, tmk_cell_id(id));
}

static inline void tmk_table_number(struct tmk_table_row *row, const char *name,
				    u64 number)
{
	tmk_table_add(row, name, TMK_NUMBER, tmk_cell_number(number));
}

/* @text may be NULL, and must not change until the table is written. */
static inline void tmk_table_text(struct tmk_table_row *row, const char *name,
				  const char *text)
{
	tmk_table_add(row, name, TMK_TEXT, tmk_cell_text(text));
}

void tmk_table_describe(const struct tmk_table *table,
			struct tmk_schema *schema);

/* In the format of the request. As text, it leaves out the columns that are empty. */
int tmk_table_write(const struct tmk_table *table,
		    const struct tmk_query *query, struct tmk_error *err);

/* Empty cells come last, and @sign is -1 to have the largest number first. */
int tmk_compare_cells(enum tmk_type type, struct tmk_cell a, struct tmk_cell b,
		      int sign);

/* A stable sort of the table's @items. */
void tmk_table_sort(const struct tmk_table *table, GArray *items, int column,
		    int sign);

#endif
