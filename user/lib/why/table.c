// SPDX-License-Identifier: GPL-2.0-only
#include "why/table.h"

#include "format/table.h"
#include "util/text.h"
#include "why/html.h"

/* Text leaves out the rows that are less than one part in so many of the call. */
#define LEAST_SHOWN 200

struct view {
	const struct tidemark_request *request;
	const struct tmk_query *query; /* NULL while it is only described */
	const struct tmk_why *why;
};

static bool is_timeline(const struct view *view)
{
	return view->request->flags & TIDEMARK_TIMELINE;
}

static void add_times(const struct view *view, const struct tmk_why_row *r,
		      struct tmk_table_row *row)
{
	const struct tmk_why *why = view->why;

	if (is_timeline(view))
		tmk_table_number(row, "time_ns", r->time);
	tmk_table_add(row, "duration_ns", TMK_DURATION,
		      tmk_cell_number(r->duration));
	tmk_table_add(row, "percent", TMK_RATIO,
		      tmk_cell_ratio(100, r->duration,
				     why->period.until - why->period.from));
	tmk_table_add(row, "usual_ns", TMK_DURATION,
		      tmk_cell_if(why->usual_calls && !is_timeline(view),
				  r->usual));
}

static void fill_text(const void *view, const void *item,
		      struct tmk_table_row *row)
{
	const struct tmk_why_row *r = item ?: &(struct tmk_why_row){};

	add_times(view, r, row);
	tmk_table_id(row, "tid", r->owner.tid);
	tmk_table_text(row, "comm", tmk_owner_comm(&r->owner));
	tmk_table_text(row, "cause", tmk_why_causes[r->cause]);
	tmk_table_text(row, "what", r->deed);
	row->essential = row->schema.count;
}

static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *row)
{
	const struct tmk_why_row *r = item ?: &(struct tmk_why_row){};
	const struct view *view = data;

	add_times(view, r, row);
	tmk_table_id(row, "pid", r->owner.pid);
	tmk_table_id(row, "tid", r->owner.tid);
	tmk_table_text(row, "comm", tmk_owner_comm(&r->owner));
	tmk_table_text(row, "cgroup", r->cgroup);
	tmk_table_text(row, "cause", tmk_why_causes[r->cause]);
	tmk_table_id(row, "other_tid", r->other.tid);
	tmk_table_text(row, "other_comm", tmk_owner_comm(&r->other));
	tmk_table_text(row, "syscall", r->syscall);
	tmk_table_text(row, "stack", r->stack);
	tmk_table_text(row, "story", r->story);
	tmk_table_text(row, "symbol", r->symbol);
	tmk_table_number(row, "depth", r->depth);
	/* A deadline task's is -1, and a column has no negative numbers. */
	tmk_table_add(row, "priority", TMK_NUMBER,
		      tmk_cell_if(r->priority >= 0, r->priority));
	tmk_table_add(row, "samples", TMK_NUMBER,
		      tmk_cell_if(r->samples, r->samples));
	tmk_table_add(row, "l1_misses", TMK_NUMBER,
		      tmk_cell_if(r->has_misses, r->l1_misses));
	tmk_table_add(row, "llc_misses", TMK_NUMBER,
		      tmk_cell_if(r->has_misses, r->llc_misses));
	if (view->request->flags & TIDEMARK_ORIGIN) {
		tmk_table_text(row, "host",
			       item ? view->query->sideband->host : NULL);
		tmk_table_text(row, "capture",
			       item ? view->query->session->path : NULL);
	}
}

int tmk_why_describe(const struct tidemark_request *request,
		     struct tmk_schema *schema, struct tmk_error *err)
{
	struct view view = { .request = request, .why = &(struct tmk_why){} };

	tmk_table_describe(
		&(struct tmk_table){ .fill = fill_row, .data = &view }, schema);
	return 0;
}

static void put_line(GString *to, const char *indent, const char *text)
{
	g_autofree char *safe = tmk_text_for_terminal(text);

	g_string_append_printf(to, "%s%s\n", indent, safe);
}

static void put_stack(GString *to, const struct tmk_why_row *row)
{
	g_auto(GStrv) frames = g_strsplit(row->stack ?: "", ";", 0);

	if (g_strv_length(frames) < 2)
		return;
	g_string_append(to, "\nThe stack of the first row:\n");
	for (char **frame = frames; *frame; frame++)
		put_line(to, "  ", *frame);
}

static int write_text(const struct view *view, struct tmk_error *err)
{
	const struct tmk_why *why = view->why;
	u64 least = (why->period.until - why->period.from) / LEAST_SHOWN;
	struct tmk_table table = { .fill = fill_text,
				   .data = view,
				   .items = why->timeline };
	g_autoptr(GArray) shown = tmk_array_new(struct tmk_why_row);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct tmk_why_row *row;
	int ret;

	tmk_array_for_each(row, why->rows)
		if (!shown->len || row->duration >= least)
			g_array_append_vals(shown, row, 1);
	if (!is_timeline(view))
		table.items = shown;
	put_line(text, "", why->sentence);
	g_string_append_c(text, '\n');
	ret = tmk_query_put(view->query, text, err) ?:
		      tmk_table_write(&table, view->query, err);
	if (ret || is_timeline(view))
		return ret;
	if (shown->len < why->rows->len)
		g_string_append_printf(text, "(and %u under 0.5%% each)\n",
				       why->rows->len - shown->len);
	put_stack(text, (const void *)why->rows->data);
	return tmk_query_put(view->query, text, err);
}

static int write_page(const struct view *view, struct tmk_error *err)
{
	g_autoptr(GString) page = g_string_new(NULL);

	tmk_why_html(view->why, view->query, page);
	return tmk_query_put(view->query, page, err);
}

int tmk_why_run(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_why why;
	struct view view = { &query->request, query, &why };
	bool is_page = query->request.format == TIDEMARK_HTML;
	int ret = tmk_why_init(&why, query, is_page || is_timeline(&view), err);
	struct tmk_table table = { .fill = fill_row,
				   .data = &view,
				   .items = is_timeline(&view) ? why.timeline :
								 why.rows };

	if (!ret && is_page)
		ret = write_page(&view, err);
	else if (!ret && query->request.format == TIDEMARK_TEXT)
		ret = write_text(&view, err);
	else if (!ret)
		ret = tmk_table_write(&table, query, err);
	tmk_why_deinit(&why);
	return ret;
}
