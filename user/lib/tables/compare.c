// SPDX-License-Identifier: GPL-2.0-only
/* How often each pair of methods names different threads. */
#include "format/table.h"
#include "session/decode.h"
#include "tables/tables.h"

enum place {
	USER,
	KERNEL,
	CONTEXT_AHEAD,
	PLACES
};

static const char *const place_names[PLACES] = {
	"user",
	"kernel",
	"context-ahead",
};

static const struct pair {
	const char *name;
	enum tmk_method a;
	enum tmk_method b;
} pairs[] = {
	{ "markers/context", TMK_METHOD_MARKERS, TMK_METHOD_CONTEXT },
	{ "markers/switch-records", TMK_METHOD_MARKERS, TMK_METHOD_RECORDS },
	{ "context/switch-records", TMK_METHOD_CONTEXT, TMK_METHOD_RECORDS },
	{ "markers/bracket", TMK_METHOD_MARKERS, TMK_METHOD_BRACKET },
	{ "context/bracket", TMK_METHOD_CONTEXT, TMK_METHOD_BRACKET },
	{ "bracket/switch-records", TMK_METHOD_BRACKET, TMK_METHOD_RECORDS },
};

struct counts {
	u64 samples[ARRAY_SIZE(pairs)][PLACES];
	u64 differ[ARRAY_SIZE(pairs)][PLACES];
};

struct item {
	const char *methods;
	const char *mode;
	u64 samples;
	u64 differ;
};

static void *start(void *total, struct tmk_namer *namer)
{
	return g_new0(struct counts, 1);
}

static enum place place_of(const struct tmk_row *row, const struct pair *pair)
{
	bool has_context = pair->a == TMK_METHOD_CONTEXT ||
			   pair->b == TMK_METHOD_CONTEXT;

	if (has_context && row->who.context_ahead)
		return CONTEXT_AHEAD;
	return row->event->mode == TMK_MODE_USER ? USER : KERNEL;
}

static void add(void *part, const struct tmk_rows *rows)
{
	struct counts *counts = part;

	tmk_for_each_row(row, rows) {
		for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
			enum place place = place_of(row, &pairs[i]);
			u32 a = row->by_method[pairs[i].a];
			u32 b = row->by_method[pairs[i].b];

			if (a == TMK_NO_ID || b == TMK_NO_ID)
				continue;
			counts->samples[i][place]++;
			counts->differ[i][place] += a != b;
		}
	}
}

static void finish(void *data, void *part)
{
	struct counts *total = data;
	g_autofree struct counts *counts = part;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		for (int place = 0; place < PLACES; place++) {
			total->samples[i][place] += counts->samples[i][place];
			total->differ[i][place] += counts->differ[i][place];
		}
	}
}

static void fill_row(const void *data, const void *from,
		     struct tmk_table_row *row)
{
	const struct item *item = from ?: &(struct item){};

	tmk_table_text(row, "methods", item->methods);
	tmk_table_text(row, "mode", item->mode);
	tmk_table_number(row, "samples", item->samples);
	tmk_table_number(row, "differ", item->differ);
	tmk_table_add(row, "percent", TMK_RATIO,
		      tmk_cell_ratio(100, item->differ, item->samples));
}

static void list_pair(const struct counts *counts, size_t pair, GArray *items)
{
	const u64 *samples = counts->samples[pair];

	for (int place = 0; place < PLACES; place++) {
		struct item item = { pairs[pair].name, place_names[place],
				     samples[place],
				     counts->differ[pair][place] };

		if (samples[CONTEXT_AHEAD] ||
		    (place != CONTEXT_AHEAD && samples[USER] + samples[KERNEL]))
			g_array_append_val(items, item);
	}
}

int tmk_compare_describe(const struct tidemark_request *request,
			 struct tmk_schema *schema, struct tmk_error *err)
{
	tmk_table_describe(&(struct tmk_table){ .fill = fill_row }, schema);
	return 0;
}

int tmk_compare_run(struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GArray) items = tmk_array_new(struct item);
	struct tmk_table table = { .fill = fill_row, .items = items };
	struct counts counts = {};
	struct tmk_pass pass = { .needs.parts = TMK_ROW_METHODS,
				 .data = &counts,
				 .start = start,
				 .add = add,
				 .finish = finish };
	int ret = tmk_decode(query, &pass, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		list_pair(&counts, i, items);
	if (!items->len)
		return tmk_fail(
			err, ENODATA,
			"nothing to compare: that takes a hardware trace with switch records (record --switch-events), or with markers and context packets");
	return tmk_table_write(&table, query, err) ?:
		       tmk_decode_explain(query, err);
}
