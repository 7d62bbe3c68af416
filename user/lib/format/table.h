/* SPDX-License-Identifier: GPL-2.0-only */
/* A result that is printed at the end, when the widths are known. */
#ifndef TMK_FORMAT_TABLE_H
#define TMK_FORMAT_TABLE_H

#include "format/cell.h"

struct tmk_table {
	GPtrArray *names;
	GArray *cells;
	size_t rows;
};

void tmk_table_init(struct tmk_table *table);

/* The first row gives the columns, and is not printed. */
void tmk_table_add(struct tmk_table *table, const char *name,
		   struct tmk_cell cell);
void tmk_table_end_row(struct tmk_table *table);

/* A stable sort, with empty cells last. False if there is no such column. */
bool tmk_table_sort(struct tmk_table *table, const char *name, bool descending);

/* Frees the table. As text, it leaves out columns that are empty. */
void tmk_table_print(struct tmk_table *table, enum tmk_format format,
		     GString *to);

void tmk_print_csv_header(const char *const *names, size_t count, GString *to);

#endif /* TMK_FORMAT_TABLE_H */
