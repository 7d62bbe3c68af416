// SPDX-License-Identifier: GPL-2.0-only
#include "format/layout.h"

#define GAP 2
/* A name is not cut to less than this. */
#define MIN_NAME 12
/* Figures that are not essential leave a name this much. */
#define FAIR_NAME 40
#define ELLIPSIS "..."

/* Of numbers only the largest is spelled out, and a name only where it changes. */
void tmk_layout_measure(struct tmk_layout *p, const struct tmk_cell *cells)
{
	for (size_t i = 0; i < p->header.schema.count; i++) {
		enum tmk_type type = p->header.schema.columns[i].type;
		struct tmk_measured_column *column = &p->columns[i];
		struct tmk_cell cell = cells[i], widest = column->widest;

		if (!cell.is_set ||
		    (widest.is_set && cell.is_whole == widest.is_whole &&
		     (type == TMK_TEXT || type == TMK_DURATION ?
			      cell.number == widest.number :
			      cell.number <= widest.number)))
			continue;
		column->widest = cell;
		column->width = MAX(column->width,
				    tmk_cell_width(p->formatter, type, cell));
		column->is_text = type == TMK_TEXT;
	}
}

void tmk_layout_merge(struct tmk_layout *p, const struct tmk_layout *other)
{
	for (size_t i = 0; i < p->header.schema.count; i++) {
		p->columns[i].width =
			MAX(p->columns[i].width, other->columns[i].width);
		p->columns[i].is_text |= other->columns[i].is_text;
	}
}

/* Of a line, if no name took more than @most. */
static size_t total_width(const struct tmk_layout *p, size_t most)
{
	size_t total = 0;

	for (size_t i = 0; i < p->header.schema.count; i++)
		if (p->columns[i].width)
			total += GAP + (p->columns[i].is_text ?
						MIN(p->columns[i].width, most) :
						p->columns[i].width);
	return tmk_minus(total, GAP);
}

/* Leaves out figures from the right, and then cuts the longest names. */
static void fit(struct tmk_layout *p, size_t width, char **shown)
{
	size_t most = width;

	for (size_t i = p->header.schema.count;
	     i-- > p->header.essential && total_width(p, FAIR_NAME) > width;)
		if (!p->columns[i].is_text &&
		    !(shown &&
		      g_strv_contains((const char *const *)shown,
				      p->header.schema.columns[i].name)))
			p->columns[i].width = 0;
	while (most > MIN_NAME && total_width(p, most) > width)
		most--;
	for (size_t i = 0; i < p->header.schema.count; i++)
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

static void print_line(const struct tmk_layout *p, const struct tmk_cell *cells,
		       bool are_titles, GString *to)
{
	size_t spaces = 0;

	for (size_t i = 0; i < p->header.schema.count; i++) {
		const struct tmk_measured_column *column = &p->columns[i];
		enum tmk_type type = are_titles ?
					     TMK_TEXT :
					     p->header.schema.columns[i].type;
		size_t width, slack, start;

		if (!column->width)
			continue;
		width = tmk_cell_width(p->formatter, type, cells[i]);
		slack = tmk_minus(column->width, width);
		put_spaces(to, spaces + (column->is_text ? 0 : slack));
		start = to->len;
		tmk_format_cell(p->formatter, type, cells[i], to);
		if (width > column->width)
			shorten(to, start, width, column->width);
		spaces = GAP + (column->is_text ? slack : 0);
	}
	g_string_append_c(to, '\n');
}

void tmk_layout_begin(struct tmk_layout *p, const struct tmk_table *table,
		      size_t width, GString *to)
{
	for (size_t i = 0; i < p->header.schema.count; i++) {
		const struct tmk_column *column = &p->header.schema.columns[i];
		size_t length = strlen(column->name);

		/* Each duration has its own unit, so the title has none. */
		if (column->type == TMK_DURATION && p->columns[i].width)
			length -= strlen("_ns");
		p->header.cells[i] = tmk_cell_text(g_string_chunk_insert_len(
			p->titles, column->name, (gssize)length));
		if (p->columns[i].width || !table->items->len)
			p->columns[i].width = MAX(p->columns[i].width, length);
	}
	if (width)
		fit(p, width, table->shown);
	print_line(p, p->header.cells, true, to);
}

void tmk_layout_print(const struct tmk_layout *p, const struct tmk_cell *cells,
		      GString *to)
{
	print_line(p, cells, false, to);
}
