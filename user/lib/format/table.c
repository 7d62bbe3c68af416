// SPDX-License-Identifier: GPL-2.0-only
#include "format/table.h"

struct column {
	size_t width; /* 0 if it is left out */
	bool is_text;
};

void tmk_table_init(struct tmk_table *table)
{
	*table = (struct tmk_table){
		.names = g_ptr_array_new(),
		.cells = tmk_array_new(struct tmk_cell),
	};
}

void tmk_table_add(struct tmk_table *table, const char *name,
		   struct tmk_cell cell)
{
	if (!table->rows) {
		g_ptr_array_add(table->names, (char *)name);
		cell = tmk_cell_text(name);
	}
	g_array_append_val(table->cells, cell);
}

void tmk_table_end_row(struct tmk_table *table)
{
	table->rows++;
}

static const struct tmk_cell *row_of(const struct tmk_table *table, size_t row)
{
	return &g_array_index(table->cells, struct tmk_cell,
			      row * table->names->len);
}

struct order {
	unsigned int column;
	bool descending;
};

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct order *order = data;
	const struct tmk_cell *a =
		(const struct tmk_cell *)left + order->column;
	const struct tmk_cell *b =
		(const struct tmk_cell *)right + order->column;
	const struct tmk_cell *first = order->descending ? b : a;
	const struct tmk_cell *second = order->descending ? a : b;

	if (a->kind == TMK_CELL_EMPTY || b->kind == TMK_CELL_EMPTY)
		return tmk_compare(b->kind, a->kind);
	if (a->kind == TMK_CELL_TEXT)
		return strcmp(first->text, second->text);
	return tmk_compare(first->number, second->number);
}

bool tmk_table_sort(struct tmk_table *table, const char *name, bool descending)
{
	struct order order = { .descending = descending };

	if (!g_ptr_array_find_with_equal_func(table->names, name, g_str_equal,
					      &order.column))
		return false;
	g_qsort_with_data(row_of(table, 1), (int)table->rows - 1,
			  table->names->len * sizeof(struct tmk_cell),
			  compare_rows, &order);
	return true;
}

/* Tries @cell out at the end of @to, and takes it off again. */
static size_t width_of(struct tmk_formatter *formatter, struct tmk_cell cell,
		       GString *to)
{
	size_t start = to->len, width;

	tmk_format_cell(formatter, cell, to);
	width = cell.kind == TMK_CELL_TEXT ?
			(size_t)g_utf8_strlen(to->str + start, -1) :
			to->len - start;
	g_string_truncate(to, start);
	return width;
}

static struct column measure(const struct tmk_table *table,
			     struct tmk_formatter *formatter, size_t index,
			     GString *to)
{
	struct column column = {};

	for (size_t row = 1; row < table->rows; row++) {
		struct tmk_cell cell = row_of(table, row)[index];

		if (cell.kind != TMK_CELL_EMPTY)
			column.width = MAX(column.width,
					   width_of(formatter, cell, to));
		column.is_text |= cell.kind == TMK_CELL_TEXT;
	}
	if (column.width || table->rows == 1)
		column.width =
			MAX(column.width, strlen(table->names->pdata[index]));
	return column;
}

static void print_aligned(const struct tmk_table *table,
			  struct tmk_formatter *formatter, GString *to)
{
	size_t count = table->names->len;
	g_autofree struct column *columns = g_new(struct column, count);

	for (size_t i = 0; i < count; i++)
		columns[i] = measure(table, formatter, i, to);
	for (size_t row = 0; row < table->rows; row++) {
		int spaces = 0;

		for (size_t i = 0; i < count; i++) {
			struct tmk_cell cell = row_of(table, row)[i];
			int slack;

			if (!columns[i].width)
				continue;
			slack = (int)(columns[i].width -
				      width_of(formatter, cell, to));
			for (spaces += columns[i].is_text ? 0 : slack;
			     spaces > 0; spaces--)
				g_string_append_c(to, ' ');
			tmk_format_cell(formatter, cell, to);
			spaces = 2 + (columns[i].is_text ? slack : 0);
		}
		g_string_append_c(to, '\n');
	}
}

void tmk_print_csv_header(const char *const *names, size_t count, GString *to)
{
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(to, "%s%c", names[i],
				       i + 1 < count ? ',' : '\n');
}

static void print_rows(const struct tmk_table *table, enum tmk_format format,
		       struct tmk_formatter *formatter, GString *to)
{
	const char *const *names = (const char *const *)table->names->pdata;
	bool array = format == TMK_FORMAT_JSON;

	if (format == TMK_FORMAT_CSV)
		tmk_print_csv_header(names, table->names->len, to);
	g_string_append(to, array ? "[\n" : "");
	for (size_t row = 1; row < table->rows; row++) {
		tmk_format_row(formatter, names, row_of(table, row),
			       table->names->len, to);
		g_string_append(to,
				array && row + 1 < table->rows ? ",\n" : "\n");
	}
	g_string_append(to, array ? "]\n" : "");
}

void tmk_table_print(struct tmk_table *table, enum tmk_format format,
		     GString *to)
{
	struct tmk_formatter *formatter = tmk_formatter_create(format);

	if (format == TMK_FORMAT_TEXT)
		print_aligned(table, formatter, to);
	else
		print_rows(table, format, formatter, to);
	tmk_formatter_destroy(formatter);
	g_ptr_array_unref(table->names);
	g_array_unref(table->cells);
}
