// SPDX-License-Identifier: GPL-2.0-only
#include "format/table.h"

#include "util/file.h"

#define WRITE_SIZE (256 << 10)

struct column {
	size_t width; /* 0 if it is left out */
	bool is_text;
};

struct printer {
	const struct tmk_table *table;
	struct tmk_formatter *formatter;
	struct tmk_table_row row;
	struct column columns[TMK_MAX_COLUMNS];
	GString *text;
};

static void fill(struct printer *p, size_t index)
{
	p->row.count = 0;
	p->table->fill(p->table->data, index, &p->row);
}

/* Tries @cell out at the end of the text, and takes it off again. */
static size_t width_of(struct printer *p, struct tmk_cell cell)
{
	size_t start = p->text->len, width;

	tmk_format_cell(p->formatter, cell, p->text);
	width = cell.kind == TMK_CELL_TEXT ?
			(size_t)g_utf8_strlen(p->text->str + start, -1) :
			p->text->len - start;
	g_string_truncate(p->text, start);
	return width;
}

static void measure(struct printer *p)
{
	for (size_t index = 0; index < p->table->rows; index++) {
		fill(p, index);
		for (size_t i = 0; i < p->row.count; i++) {
			struct tmk_cell cell = p->row.cells[i];
			struct column *column = &p->columns[i];

			if (cell.kind != TMK_CELL_EMPTY)
				column->width =
					MAX(column->width, width_of(p, cell));
			column->is_text |= cell.kind == TMK_CELL_TEXT;
		}
	}
	fill(p, p->table->rows);
	for (size_t i = 0; i < p->row.count; i++)
		if (p->columns[i].width || !p->table->rows)
			p->columns[i].width = MAX(p->columns[i].width,
						  strlen(p->row.names[i]));
}

static void print_aligned(struct printer *p)
{
	size_t spaces = 0;

	for (size_t i = 0; i < p->row.count; i++) {
		const struct column *column = &p->columns[i];
		size_t slack;

		if (!column->width)
			continue;
		slack = column->width - width_of(p, p->row.cells[i]);
		for (spaces += column->is_text ? 0 : slack; spaces; spaces--)
			g_string_append_c(p->text, ' ');
		tmk_format_cell(p->formatter, p->row.cells[i], p->text);
		spaces = 2 + (column->is_text ? slack : 0);
	}
	g_string_append_c(p->text, '\n');
}

void tmk_print_csv_header(const char *const *names, size_t count, GString *to)
{
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(to, "%s%c", names[i],
				       i + 1 < count ? ',' : '\n');
}

static void print_header(struct printer *p)
{
	fill(p, p->table->rows);
	if (p->table->format == TMK_FORMAT_CSV)
		tmk_print_csv_header(p->row.names, p->row.count, p->text);
	if (p->table->format == TMK_FORMAT_JSON)
		g_string_append(p->text, "[\n");
	if (p->table->format != TMK_FORMAT_TEXT)
		return;
	measure(p);
	for (size_t i = 0; i < p->row.count; i++)
		p->row.cells[i] = tmk_cell_text(p->row.names[i]);
	print_aligned(p);
}

static void print_row(struct printer *p, size_t index)
{
	fill(p, index);
	if (p->table->format == TMK_FORMAT_TEXT) {
		print_aligned(p);
		return;
	}
	tmk_format_row(p->formatter, p->row.names, p->row.cells, p->row.count,
		       p->text);
	if (p->table->format == TMK_FORMAT_JSON && index + 1 < p->table->rows)
		g_string_append_c(p->text, ',');
	g_string_append_c(p->text, '\n');
}

int tmk_table_print(const struct tmk_table *table, int fd,
		    struct tmk_error *err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct printer p = { .table = table,
			     .formatter = tmk_formatter_create(table->format),
			     .text = text };
	int ret = 0;

	print_header(&p);
	for (size_t index = 0; !ret && index < table->rows; index++) {
		print_row(&p, index);
		if (text->len >= WRITE_SIZE)
			ret = tmk_write_text(fd, text, err);
	}
	tmk_formatter_destroy(p.formatter);
	if (table->format == TMK_FORMAT_JSON)
		g_string_append(text, "]\n");
	return ret ?: tmk_write_text(fd, text, err);
}
