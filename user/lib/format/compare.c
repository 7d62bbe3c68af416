// SPDX-License-Identifier: GPL-2.0-only
/* How often each pair of methods names different threads. */
#include "format/table.h"

enum stretch {
	USER,
	KERNEL,
	CONTEXT_AHEAD,
	STRETCHES
};

static const char *const stretch_names[STRETCHES] = {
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
	u64 samples[ARRAY_SIZE(pairs)][STRETCHES];
	u64 differ[ARRAY_SIZE(pairs)][STRETCHES];
};

struct compare {
	struct tmk_output output;
	enum tmk_format format;
	struct counts counts;
	size_t rows[ARRAY_SIZE(pairs) * STRETCHES + 1]; /* a pair and a stretch */
};

static void *compare_create_part(struct tmk_output *output,
				 struct tmk_namer *namer)
{
	return g_new0(struct counts, 1);
}

static enum stretch stretch_of(const struct tmk_row *row,
			       const struct pair *pair)
{
	bool has_context = pair->a == TMK_METHOD_CONTEXT ||
			   pair->b == TMK_METHOD_CONTEXT;

	if (has_context && row->who.context_ahead)
		return CONTEXT_AHEAD;
	return row->event->mode == TMK_MODE_USER ? USER : KERNEL;
}

static void compare_add(void *part, const struct tmk_row *rows, size_t count,
			GString *bytes)
{
	struct counts *counts = part;

	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
			enum stretch stretch = stretch_of(row, &pairs[i]);
			u32 a = row->by_method[pairs[i].a];
			u32 b = row->by_method[pairs[i].b];

			if (a == TMK_NO_ID || b == TMK_NO_ID)
				continue;
			counts->samples[i][stretch]++;
			counts->differ[i][stretch] += a != b;
		}
	}
}

static void compare_finish_part(struct tmk_output *output, void *part)
{
	struct counts *total = &((struct compare *)output)->counts;
	g_autofree struct counts *counts = part;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		for (int stretch = 0; stretch < STRETCHES; stretch++) {
			total->samples[i][stretch] +=
				counts->samples[i][stretch];
			total->differ[i][stretch] += counts->differ[i][stretch];
		}
	}
}

static void fill_row(const void *data, size_t index, struct tmk_table_row *row)
{
	const struct compare *compare = data;
	size_t pair = compare->rows[index] / STRETCHES,
	       stretch = compare->rows[index] % STRETCHES;
	u64 samples = compare->counts.samples[pair][stretch];
	u64 differ = compare->counts.differ[pair][stretch];

	tmk_table_add(row, "methods", tmk_cell_text(pairs[pair].name));
	tmk_table_add(row, "mode", tmk_cell_text(stretch_names[stretch]));
	tmk_table_add(row, "samples", tmk_cell_number(samples));
	tmk_table_add(row, "differ", tmk_cell_number(differ));
	tmk_table_add(row, "percent", tmk_cell_ratio(100, differ, samples));
}

static int compare_end(struct tmk_output *output, GString *bytes,
		       struct tmk_error *err)
{
	struct compare *compare = (struct compare *)output;
	struct tmk_table table = { .format = compare->format,
				   .fill = fill_row,
				   .data = compare };

	for (size_t i = 0; i < ARRAY_SIZE(pairs) * STRETCHES; i++) {
		const u64 *samples = compare->counts.samples[i / STRETCHES];

		if (samples[CONTEXT_AHEAD] || (i % STRETCHES != CONTEXT_AHEAD &&
					       samples[USER] + samples[KERNEL]))
			compare->rows[table.rows++] = i;
	}
	if (!table.rows)
		return tmk_fail(
			err, ENODATA,
			"nothing to compare: that takes a hardware trace with switch records (record --switch-events), or with markers and context packets");
	return tmk_table_print(&table, output->fd, err);
}

static const struct tmk_output_ops compare_ops = {
	.create_part = compare_create_part,
	.add = compare_add,
	.finish_part = compare_finish_part,
	.end = compare_end,
};

struct tmk_output *tmk_compare_create(enum tmk_format format)
{
	struct compare *compare = g_new0(struct compare, 1);

	compare->output.ops = &compare_ops;
	compare->output.wants = TMK_WANTS_METHODS;
	compare->format = format;
	return &compare->output;
}
