/* SPDX-License-Identifier: GPL-2.0-only */
/* A result whose rows are all known. Each row is made when it is printed. */
#ifndef TMK_FORMAT_TABLE_H
#define TMK_FORMAT_TABLE_H

#include "format/cell.h"

#define TMK_MAX_COLUMNS 64

struct tmk_table_row {
	size_t count;
	size_t essential; /* the first so many are never left out for lack of room */
	const char *names[TMK_MAX_COLUMNS];
	struct tmk_cell cells[TMK_MAX_COLUMNS];
};

struct tmk_table {
	enum tmk_format format;
	size_t rows;
	/* Adds the same columns to every row. For the header, @index is @rows. */
	void (*fill)(const void *data, size_t index, struct tmk_table_row *row);
	const void *data;
	size_t threads; /* that may call @fill at once; 0 is one */
	size_t width; /* that text must fit into, or 0 */
	char **shown; /* more columns that are essential, or NULL */
};

static inline void tmk_table_add(struct tmk_table_row *row, const char *name,
				 struct tmk_cell cell)
{
	row->names[row->count] = name;
	row->cells[row->count++] = cell;
}

/* As text, it leaves out the columns that are empty. */
int tmk_table_print(const struct tmk_table *table, int fd,
		    struct tmk_error *err);

void tmk_print_csv_header(const char *const *names, size_t count, GString *to);

#endif
