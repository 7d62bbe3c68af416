// SPDX-License-Identifier: GPL-2.0-only
#include "format/table.h"

#include "format/arrow.h"
#include "format/layout.h"

#define PIECE_SIZE (256 << 10)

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

static void begin(const struct tmk_table *table,
		  const struct tidemark_request *request,
		  struct tmk_layout *layout, GString *to)
{
	struct tmk_table_row row;

	table->fill(table->data, NULL, &layout->header);
	if (request->format == TIDEMARK_TEXT) {
		for (size_t i = 0; i < table->items->len; i++)
			tmk_layout_measure(layout, fill(table, i, &row));
		tmk_layout_begin(layout, table, request->width, to);
	} else if (request->format == TIDEMARK_JSON) {
		g_string_append(to, "[\n");
	} else {
		tmk_format_names(request->format, &layout->header.schema, to);
	}
}

int tmk_table_write(const struct tmk_table *table,
		    const struct tmk_query *query, struct tmk_error *err)
{
	enum tidemark_format format = query->request.format;
	g_autoptr(GStringChunk) titles = g_string_chunk_new(256);
	struct tmk_layout layout = {
		.titles = titles, .formatter = tmk_formatter_create(format)
	};
	const struct tmk_schema *schema = &layout.header.schema;
	g_autoptr(GString) to = g_string_new(NULL);
	struct tmk_arrow *arrow = NULL;
	struct tmk_table_row row;
	int ret = 0;

	begin(table, &query->request, &layout, to);
	if (format == TIDEMARK_ARROW)
		arrow = tmk_arrow_create(schema, layout.formatter);
	for (size_t i = 0; !ret && i < table->items->len; i++) {
		const struct tmk_cell *cells = fill(table, i, &row);

		if (arrow)
			tmk_arrow_add(arrow, cells, to);
		else if (format == TIDEMARK_TEXT)
			tmk_layout_print(&layout, cells, to);
		else
			tmk_format_row(layout.formatter, schema, cells, to);
		if (format == TIDEMARK_JSON && i + 1 < table->items->len)
			g_string_insert_c(to, (gssize)to->len - 1, ',');
		if (to->len >= PIECE_SIZE)
			ret = tmk_query_put(query, to, err);
	}
	if (arrow)
		tmk_arrow_flush(arrow, to);
	if (format == TIDEMARK_JSON)
		g_string_append(to, "]\n");
	g_clear_pointer(&arrow, tmk_arrow_destroy);
	tmk_formatter_destroy(layout.formatter);
	return ret ?: tmk_query_put(query, to, err);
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
