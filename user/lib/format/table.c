// SPDX-License-Identifier: GPL-2.0-only
#include "format/table.h"

#include "util/file.h"
#include "util/parallel.h"
#include "util/text.h"

/* A thread makes so many lines at a time. */
#define BLOCK_ROWS 4096
#define MAX_THREADS 8
#define GAP 2
/* A name is not cut to less than this. */
#define MIN_NAME 12
/* Figures that are not essential leave a name this much. */
#define FAIR_NAME 40
#define ELLIPSIS "..."

struct column {
	size_t width; /* 0 if it is left out */
	bool is_text;
	bool is_duration;
};

/* One for each thread. */
struct printer {
	const struct tmk_table *table;
	size_t from, until; /* its rows */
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

/* Of numbers only the largest is spelled out, and a name only where it changes. */
static void measure(void *printers, size_t number)
{
	struct printer *p = (struct printer *)printers + number;
	struct tmk_cell widest[TMK_MAX_COLUMNS] = {};

	for (size_t index = p->from; index < p->until; index++) {
		fill(p, index);
		for (size_t i = 0; i < p->row.count; i++) {
			struct tmk_cell cell = p->row.cells[i];

			if (cell.kind == TMK_CELL_EMPTY ||
			    (cell.kind == widest[i].kind &&
			     cell.kind != TMK_CELL_DURATION &&
			     (cell.kind == TMK_CELL_TEXT ?
				      cell.text == widest[i].text :
				      cell.number <= widest[i].number)))
				continue;
			widest[i] = cell;
			p->text->len = 0;
			/* It is then remembered for the lines. */
			if (cell.kind == TMK_CELL_TEXT)
				tmk_format_cell(p->formatter, cell, p->text);
			p->columns[i].width =
				MAX(p->columns[i].width,
				    tmk_cell_width(p->formatter, cell));
			p->columns[i].is_text |= cell.kind == TMK_CELL_TEXT;
			p->columns[i].is_duration |= cell.kind ==
						     TMK_CELL_DURATION;
		}
	}
	p->text->len = 0;
}

/* In text each duration has its own unit, so the title has none. */
static const char *title_of(const struct printer *p, size_t index)
{
	const char *name = p->row.names[index];
	g_autofree char *title = NULL;

	if (!p->columns[index].is_duration || !g_str_has_suffix(name, "_ns"))
		return name;
	title = g_strndup(name, strlen(name) - strlen("_ns"));
	return tmk_intern_name(title);
}

/* Leaves the widths in the first printer, with the header as its row. */
static void measure_all(struct printer *all, size_t count)
{
	size_t rows = all->table->rows;

	for (size_t i = 0; i < count; i++) {
		all[i].from = rows * i / count;
		all[i].until = rows * (i + 1) / count;
	}
	tmk_parallel(count, count, measure, all);
	fill(all, rows);
	for (size_t i = 0; i < all->row.count; i++) {
		struct column *column = &all->columns[i];

		for (const struct printer *p = all + 1; p < all + count; p++) {
			column->width = MAX(column->width, p->columns[i].width);
			column->is_text |= p->columns[i].is_text;
			column->is_duration |= p->columns[i].is_duration;
		}
		if (column->width || !rows)
			column->width =
				MAX(column->width, strlen(title_of(all, i)));
	}
}

/* Of a line, if no name took more than @most. */
static size_t total_width(const struct printer *p, size_t most)
{
	size_t total = 0;

	for (size_t i = 0; i < p->row.count; i++)
		if (p->columns[i].width)
			total += GAP + (p->columns[i].is_text ?
						MIN(p->columns[i].width, most) :
						p->columns[i].width);
	return tmk_minus(total, GAP);
}

/* Leaves out figures from the right, and then cuts the longest names. */
static void fit(struct printer *p)
{
	const struct tmk_table *table = p->table;
	size_t most = table->width;

	for (size_t i = p->row.count; i-- > p->row.essential &&
				      total_width(p, FAIR_NAME) > table->width;)
		if (!p->columns[i].is_text &&
		    !(table->shown &&
		      g_strv_contains((const char *const *)table->shown,
				      p->row.names[i])))
			p->columns[i].width = 0;
	while (most > MIN_NAME && total_width(p, most) > table->width)
		most--;
	for (size_t i = 0; i < p->row.count; i++)
		if (p->columns[i].is_text)
			p->columns[i].width =
				MIN(p->columns[i].width, MAX(most, MIN_NAME));
}

/* Both ends of a name or a path tell more than its middle. */
static void shorten(GString *text, size_t start, size_t width, size_t wanted)
{
	size_t kept = wanted - strlen(ELLIPSIS);
	const char *from = g_utf8_offset_to_pointer(text->str + start,
						    (long)(kept - kept / 2));
	const char *until =
		g_utf8_offset_to_pointer(from, (long)(width - kept));
	gssize at = from - text->str;

	g_string_erase(text, at, until - from);
	g_string_insert(text, at, ELLIPSIS);
}

static inline void put_spaces(GString *text, size_t count)
{
	size_t length = text->len;

	if (length + count >= text->allocated_len)
		g_string_set_size(text, length + count);
	memset(text->str + length, ' ', count);
	text->len = length + count;
}

static void print_aligned(struct printer *p)
{
	size_t spaces = 0;

	for (size_t i = 0; i < p->row.count; i++) {
		const struct column *column = &p->columns[i];
		size_t width, slack, start;

		if (!column->width)
			continue;
		width = tmk_cell_width(p->formatter, p->row.cells[i]);
		slack = tmk_minus(column->width, width);
		put_spaces(p->text, spaces + (column->is_text ? 0 : slack));
		start = p->text->len;
		tmk_format_cell(p->formatter, p->row.cells[i], p->text);
		if (width > column->width)
			shorten(p->text, start, width, column->width);
		spaces = GAP + (column->is_text ? slack : 0);
	}
	g_string_append_c(p->text, '\n');
}

void tmk_print_csv_header(const char *const *names, size_t count, GString *to)
{
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(to, "%s%c", names[i],
				       i + 1 < count ? ',' : '\n');
}

static void print_header(struct printer *p, size_t printers)
{
	fill(p, p->table->rows);
	if (p->table->format == TMK_FORMAT_CSV)
		tmk_print_csv_header(p->row.names, p->row.count, p->text);
	if (p->table->format == TMK_FORMAT_JSON)
		g_string_append(p->text, "[\n");
	if (p->table->format != TMK_FORMAT_TEXT)
		return;
	measure_all(p, printers);
	if (p->table->width)
		fit(p);
	for (size_t i = 1; i < printers; i++)
		memcpy(p[i].columns, p->columns, sizeof(p->columns));
	for (size_t i = 0; i < p->row.count; i++)
		p->row.cells[i] = tmk_cell_text(title_of(p, i));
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

static void print_block(void *printers, size_t number)
{
	struct printer *p = (struct printer *)printers + number;

	for (size_t index = p->from; index < p->until; index++)
		print_row(p, index);
}

static int print_rows(struct printer *all, size_t count, int fd,
		      struct tmk_error *err)
{
	size_t rows = all->table->rows, next = 0;
	int ret = 0;

	while (!ret && next < rows) {
		for (size_t i = 0; i < count; i++) {
			all[i].from = next;
			next = MIN(next + BLOCK_ROWS, rows);
			all[i].until = next;
		}
		tmk_parallel(count, count, print_block, all);
		for (size_t i = 0; !ret && i < count; i++)
			ret = tmk_write_text(fd, all[i].text, err);
	}
	return ret;
}

int tmk_table_print(const struct tmk_table *table, int fd,
		    struct tmk_error *err)
{
	size_t wanted = MIN(table->threads, table->rows / BLOCK_ROWS);
	size_t count = CLAMP(wanted, 1, MAX_THREADS);
	g_autofree struct printer *all = g_new0(struct printer, count);
	int ret;

	for (size_t i = 0; i < count; i++) {
		all[i].table = table;
		all[i].formatter = tmk_formatter_create(table->format);
		all[i].text = g_string_new(NULL);
	}
	print_header(all, count);
	ret = print_rows(all, count, fd, err);
	if (table->format == TMK_FORMAT_JSON)
		g_string_append(all->text, "]\n");
	ret = ret ?: tmk_write_text(fd, all->text, err);
	for (size_t i = 0; i < count; i++) {
		tmk_formatter_destroy(all[i].formatter);
		g_string_free(all[i].text, TRUE);
	}
	return ret;
}
