// SPDX-License-Identifier: GPL-2.0-only
#include "format/table.h"

#include "format/arrow.h"
#include "format/layout.h"
#include "util/parallel.h"

/* A thread writes so many rows at a time. */
#define PIECE_ROWS 4096
#define MAX_THREADS 8

/* One for each thread. */
struct writer {
	const struct tmk_table *table;
	enum tidemark_format format;
	size_t from, until; /* its rows */
	struct tmk_layout layout;
	struct tmk_arrow *arrow; /* NULL for the other formats */
	GString *bytes;
};

static const struct tmk_cell *fill(const struct tmk_table *table, size_t index,
				   struct tmk_table_row *row)
{
	size_t size = g_array_get_element_size((GArray *)table->items);

	row->schema.count = 0;
	table->fill(table->data, table->items->data + index * size, row);
	return row->cells;
}

void tmk_table_describe(const struct tmk_table *table,
			struct tmk_schema *schema)
{
	struct tmk_table_row header = {};

	table->fill(table->data, NULL, &header);
	*schema = header.schema;
}

static void measure(void *writers, size_t number)
{
	struct writer *w = (struct writer *)writers + number;
	struct tmk_table_row row;

	for (size_t i = w->from; i < w->until; i++)
		tmk_layout_measure(&w->layout, fill(w->table, i, &row));
}

static void write_rows(void *writers, size_t number)
{
	struct writer *w = (struct writer *)writers + number;
	struct tmk_table_row row;

	for (size_t i = w->from; i < w->until; i++) {
		fill(w->table, i, &row);
		if (w->arrow)
			tmk_arrow_add(w->arrow, row.cells, w->bytes);
		else if (w->format == TIDEMARK_TEXT)
			tmk_layout_print(&w->layout, row.cells, w->bytes);
		else
			tmk_format_row(w->layout.formatter, &row.schema,
				       row.cells, w->bytes);
		if (w->format == TIDEMARK_JSON && i + 1 < w->table->items->len)
			g_string_insert_c(w->bytes, (gssize)w->bytes->len - 1,
					  ',');
	}
	if (w->arrow)
		tmk_arrow_flush(w->arrow, w->bytes);
}

/* Gives each writer up to @step rows, from @next on, and runs them all. */
static void share_out(struct writer *all, size_t count, size_t next,
		      size_t step, void (*run)(void *writers, size_t number))
{
	for (size_t i = 0; i < count; i++) {
		all[i].from = next + i * step;
		all[i].until = MIN(all[i].from + step, all->table->items->len);
	}
	tmk_parallel(count, count, run, all);
}

static void write_header(struct writer *all, size_t count, size_t width)
{
	struct tmk_layout *layout = &all->layout;

	if (all->format != TIDEMARK_TEXT) {
		g_string_append(all->bytes,
				all->format == TIDEMARK_JSON ? "[\n" : "");
		tmk_format_names(all->format, &layout->header.schema,
				 all->bytes);
		return;
	}
	share_out(all, count, 0, all->table->items->len / count + 1, measure);
	for (size_t i = 1; i < count; i++)
		tmk_layout_merge(layout, &all[i].layout);
	tmk_layout_begin(layout, all->table, width, all->bytes);
	for (size_t i = 1; i < count; i++)
		memcpy(all[i].layout.columns, layout->columns,
		       sizeof(layout->columns));
}

int tmk_table_write(const struct tmk_table *table,
		    const struct tmk_query *query, struct tmk_error *err)
{
	size_t rows = table->items->len;
	size_t count = CLAMP(MIN(query->session->threads, rows / PIECE_ROWS), 1,
			     MAX_THREADS);
	g_autoptr(GStringChunk) titles = g_string_chunk_new(256);
	g_autofree struct writer *all = g_new0(struct writer, count);
	int ret = 0;

	for (struct writer *w = all; w < all + count; w++) {
		w->table = table;
		w->format = query->request.format;
		w->layout.formatter = tmk_formatter_create(w->format);
		w->layout.titles = titles;
		table->fill(table->data, NULL, &w->layout.header);
		if (w->format == TIDEMARK_ARROW)
			w->arrow = tmk_arrow_create(&w->layout.header.schema,
						    w->layout.formatter);
		w->bytes = g_string_new(NULL);
	}
	write_header(all, count, query->request.width);
	for (size_t next = 0; !ret && next < rows; next += count * PIECE_ROWS) {
		share_out(all, count, next, PIECE_ROWS, write_rows);
		for (size_t i = 0; !ret && i < count; i++)
			ret = tmk_query_put(query, all[i].bytes, err);
	}
	if (all->format == TIDEMARK_JSON)
		g_string_append(all->bytes, "]\n");
	ret = ret ?: tmk_query_put(query, all->bytes, err);
	for (struct writer *w = all; w < all + count; w++) {
		g_clear_pointer(&w->arrow, tmk_arrow_destroy);
		tmk_formatter_destroy(w->layout.formatter);
		g_string_free(w->bytes, TRUE);
	}
	return ret;
}

int tmk_compare_cells(enum tmk_type type, struct tmk_cell a, struct tmk_cell b,
		      int sign)
{
	if (!a.is_set || !b.is_set)
		return tmk_compare(b.is_set, a.is_set);
	if (type == TMK_TEXT && a.text != b.text)
		return strcmp(a.text, b.text) ?: tmk_compare(a.text, b.text);
	return sign * tmk_compare(a.number, b.number);
}

struct order {
	enum tmk_type type;
	int sign;
};

static int compare_leading_cells(const void *a, const void *b, void *data)
{
	const struct order *order = data;

	return tmk_compare_cells(order->type, *(const struct tmk_cell *)a,
				 *(const struct tmk_cell *)b, order->sign);
}

void tmk_table_sort(const struct tmk_table *table, GArray *items, int column,
		    int sign)
{
	size_t size = g_array_get_element_size(items);
	/* Each item is sorted behind its cell. */
	size_t step = sizeof(struct tmk_cell) + size;
	g_autofree char *all = g_malloc_n(items->len, step);
	struct order order = { .sign = sign };
	struct tmk_table_row row;

	for (size_t i = 0; i < items->len; i++) {
		memcpy(mempcpy(all + i * step, &fill(table, i, &row)[column],
			       step - size),
		       items->data + i * size, size);
		order.type = row.schema.columns[column].type;
	}
	g_qsort_with_data(all, (int)items->len, step, compare_leading_cells,
			  &order);
	for (size_t i = 0; i < items->len; i++)
		memcpy(items->data + i * size, all + (i + 1) * step - size,
		       size);
}
