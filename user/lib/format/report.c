// SPDX-License-Identifier: GPL-2.0-only
/* One row for each group of events, the largest first. */
#include "format/fields.h"
#include "format/measures.h"
#include "format/table.h"

enum by_task {
	BY_NO_TASK,
	BY_PROCESS,
	BY_THREAD
};

struct report {
	struct tmk_output output;
	enum tmk_format format;
	enum by_task by_task;
	bool by_event;
	const struct tmk_field *keys[TMK_MAX_KEYS];
	size_t key_count;
	GStrv order; /* names of columns */

	struct tmk_group_table *groups;
	struct tmk_total *totals; /* for each event */
	GArray *rows; /* struct entry */
};

/* A group, and the cell by which it is being sorted. */
struct entry {
	const struct tmk_group_key *key;
	struct tmk_cell cell;
};

/* A key's value is its cell in one word, which is 0 if that is empty. */
static u64 pack_cell(struct tmk_cell cell)
{
	return cell.kind == TMK_CELL_EMPTY ?
		       0 :
		       cell.number + (cell.kind != TMK_CELL_TEXT);
}

static struct tmk_cell key_cell(const struct report *report,
				const struct tmk_group_key *key, size_t index)
{
	enum tmk_cell_kind kind = report->keys[index]->kind;

	return tmk_cell_if(key->values[index], kind,
			   key->values[index] - (kind != TMK_CELL_TEXT));
}

static void report_begin(struct tmk_output *output, GString *bytes)
{
	struct report *report = (struct report *)output;

	report->by_event |= output->recording.events->len > 1;
	report->totals =
		g_new0(struct tmk_total, output->recording.events->len + 1);
}

static void make_key(const struct report *report, const struct tmk_row *row,
		     struct tmk_group_key *key)
{
	const struct tmk_identity *identity = row->who.owner.identity;

	key->ids.pid = report->by_task ? row->who.owner.pid : 0;
	key->ids.tid = report->by_task == BY_THREAD ? row->who.owner.tid : 0;
	key->lifetime =
		row->event->has & TMK_IS_UNTRACED ? TMK_UNTRACED_LIFETIME : 0;
	if (identity && report->by_task)
		key->lifetime = report->by_task == BY_THREAD ?
					identity->lifetime :
					identity->process_lifetime;
	key->event = 0;
	if (report->by_event)
		g_ptr_array_find((GPtrArray *)report->output.recording.events,
				 tmk_event_name(row->event), &key->event);
	for (size_t i = 0; i < report->key_count; i++)
		key->values[i] = pack_cell(report->keys[i]->get(row));
}

/* Most rows are of the group before them, and this is cheaper than a look-up. */
static bool is_alike(const struct report *report,
		     const struct tmk_group_key *key, const struct tmk_row *a,
		     const struct tmk_row *b)
{
	if (a->event->source == TMK_SOURCE_SAMPLE || !a->who.owner.identity ||
	    a->who.owner.identity != b->who.owner.identity ||
	    a->who.confidence != b->who.confidence)
		return false;
	for (size_t i = 0; i < report->key_count; i++)
		if (key->values[i] != pack_cell(report->keys[i]->get(b)))
			return false;
	return true;
}

static void report_add(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	const struct report *report = part;
	struct tmk_group_key key;

	for (const struct tmk_row *row = rows, *next; row < rows + count;
	     row = next) {
		u32 has = row->event->has;
		struct tmk_total *total;

		make_key(report, row, &key);
		for (next = row + 1;
		     next < rows + count && is_alike(report, &key, row, next);
		     next++)
			has |= next->event->has;
		tmk_group_table_add(report->groups, &key, row, next - row);
		total = &report->totals[key.event];
		if (has & ~__atomic_load_n(&total->has, __ATOMIC_RELAXED)) {
			__atomic_or_fetch(&total->has, has, __ATOMIC_RELAXED);
			__atomic_store_n(&total->source, row->event->source,
					 __ATOMIC_RELAXED);
		}
	}
}

static const char *kind_of(const struct report *report,
			   const struct tmk_group_key *key)
{
	if (key->lifetime == TMK_UNTRACED_LIFETIME)
		return "untraced";
	if (!report->by_task)
		return NULL;
	if (key->ids.pid == TMK_NO_ID &&
	    (key->ids.tid == TMK_NO_ID || report->by_task == BY_PROCESS))
		return "unknown";
	return key->ids.pid ? "thread" : "idle";
}

static void add_keys(struct tmk_table_row *row, const struct report *report,
		     const struct tmk_group_key *key)
{
	const struct tmk_identity *identity =
		tmk_group_of(report->groups, key)->identity;

	if (report->by_task)
		tmk_table_add(row, "pid", tmk_cell_id(key->ids.pid));
	if (report->by_task == BY_THREAD)
		tmk_table_add(row, "tid", tmk_cell_id(key->ids.tid));
	if (report->by_task)
		tmk_table_add(row, "comm",
			      tmk_cell_text(identity ? identity->comm : NULL));
	tmk_table_add(row, "kind", tmk_cell_text(kind_of(report, key)));
	for (size_t i = 0; i < report->key_count; i++)
		tmk_table_add(row, report->keys[i]->name,
			      key_cell(report, key, i));
}

static void fill_row(const void *data, size_t index, struct tmk_table_row *row)
{
	static const struct {
		struct tmk_group_key key;
		struct tmk_group group;
	} header;
	static const struct tmk_total nothing;
	const struct report *report = data;
	const struct tmk_recording *recording = &report->output.recording;
	bool is_header = index == report->rows->len,
	     is_text = report->format == TMK_FORMAT_TEXT;
	const struct tmk_group_key *key =
		is_header ?
			&header.key :
			g_array_index(report->rows, struct entry, index).key;
	const char *event = is_header ? NULL :
					recording->events->pdata[key->event];

	if (is_text)
		tmk_table_add(row, "event",
			      tmk_cell_text(report->by_event ? event : NULL));
	else
		add_keys(row, report, key);
	for (const struct tmk_measure *each = tmk_measures; each->name; each++)
		tmk_table_add(
			row, each->name,
			tmk_measure(each, tmk_group_of(report->groups, key),
				    is_header ? &nothing :
						&report->totals[key->event]));
	/* On a terminal, long names are best at the end of the line. */
	if (is_text)
		add_keys(row, report, key);
	else
		tmk_table_add(row, "event", tmk_cell_text(event));
	if (report->output.shows_origin) {
		tmk_table_add(row, "host",
			      tmk_cell_text(is_header ?
						    NULL :
						    recording->sideband->host));
		tmk_table_add(row, "capture", tmk_cell_text(recording->path));
	}
}

/* Empty cells come last. */
static int compare_cells(struct tmk_cell a, struct tmk_cell b, int sign)
{
	if (a.kind == TMK_CELL_EMPTY || b.kind == TMK_CELL_EMPTY)
		return tmk_compare(b.kind, a.kind);
	if (a.kind == TMK_CELL_TEXT && a.text != b.text)
		return strcmp(a.text, b.text);
	return sign * tmk_compare(a.number, b.number);
}

static int compare_by_column(const void *left, const void *right, void *sign)
{
	const struct entry *a = left, *b = right;

	return compare_cells(a->cell, b->cell, GPOINTER_TO_INT(sign));
}

static int compare_by_weight(const void *left, const void *right, void *data)
{
	const struct entry *a = left, *b = right;
	const struct report *report = data;
	int order =
		(report->by_event ? tmk_compare(a->key->event, b->key->event) : 0) ?:
			tmk_compare(b->cell.number, a->cell.number);

	if (!order && report->totals[a->key->event].has & TMK_HAS_INSTRUCTIONS)
		order = tmk_compare(tmk_group_of(report->groups, b->key)
					    ->sums[TMK_SUM_INSTRUCTIONS],
				    tmk_group_of(report->groups, a->key)
					    ->sums[TMK_SUM_INSTRUCTIONS]);
	order = order ?: tmk_compare(a->key->ids.pid, b->key->ids.pid);
	order = order ?: tmk_compare(a->key->ids.tid, b->key->ids.tid);
	order = order ?: tmk_compare(a->key->lifetime, b->key->lifetime);
	for (size_t i = 0; !order && i < report->key_count; i++)
		order = compare_cells(key_cell(report, a->key, i),
				      key_cell(report, b->key, i), 1);
	return order;
}

static void list_rows(struct report *report)
{
	g_autoptr(GPtrArray) keys = tmk_group_table_list(report->groups);
	struct entry *entry;

	for (unsigned int i = 0; i < keys->len; i++) {
		const struct tmk_group_key *key = keys->pdata[i];

		for (int sum = 0; sum < TMK_SUMS; sum++)
			report->totals[key->event].sums[sum] +=
				tmk_group_of(report->groups, key)->sums[sum];
		g_array_append_vals(report->rows, &(struct entry){ .key = key },
				    1);
	}
	tmk_array_for_each(entry, report->rows)
		entry->cell.number =
			tmk_group_of(report->groups, entry->key)
				->sums[tmk_weight_of(
					&report->totals[entry->key->event])];
	g_array_sort_with_data(report->rows, compare_by_weight, report);
}

/* The sort is stable. Figures run from the largest. */
static int sort_by(struct report *report, const char *name,
		   struct tmk_error *err)
{
	const struct tmk_measure *measure = tmk_measures;
	struct tmk_table_row row = {};
	size_t column = 0;

	fill_row(report, report->rows->len, &row);
	while (column < row.count && strcmp(row.names[column], name) != 0)
		column++;
	if (column == row.count)
		return tmk_fail(
			err, TMK_EUSAGE,
			"cannot sort by '%s': the report has no such column",
			name);
	while (measure->name && strcmp(measure->name, name) != 0)
		measure++;
	for (size_t i = 0; i < report->rows->len; i++) {
		row.count = 0;
		fill_row(report, i, &row);
		g_array_index(report->rows, struct entry, i).cell =
			row.cells[column];
	}
	g_array_sort_with_data(report->rows, compare_by_column,
			       GINT_TO_POINTER(measure->name ? -1 : 1));
	return 0;
}

static int sort_rows(struct report *report, struct tmk_error *err)
{
	int ret = 0;

	for (size_t i = g_strv_length(report->order); !ret && i--;)
		ret = sort_by(report, report->order[i], err);
	return ret;
}

static int report_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	struct report *report = (struct report *)output;

	list_rows(report);
	return sort_rows(report, err) ?:
		       tmk_table_print(&(struct tmk_table){ report->format,
							    report->rows->len,
							    fill_row, report },
				       output->fd, err);
}

static void report_deinit(struct tmk_output *output)
{
	struct report *report = (struct report *)output;

	tmk_group_table_destroy(report->groups);
	g_array_unref(report->rows);
	g_free(report->totals);
	g_strfreev(report->order);
}

static const struct tmk_output_ops report_ops = {
	.begin = report_begin,
	.add = report_add,
	.end = report_end,
	.deinit = report_deinit,
};

/* In the order of their columns. All but the first three are fields. */
static const char *const key_names[] = { "thread", "process", "event",	"cpu",
					 "cgroup", "dso",     "symbol", NULL };

static int choose_keys(struct report *report, const char *list,
		       struct tmk_error *err)
{
	g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", 0);
	g_autofree char *known = g_strjoinv(", ", (char **)key_names);
	const char *const *chosen = (const char *const *)names;

	for (char **name = names; *name; name++)
		if (!g_strv_contains(key_names, *name))
			return tmk_fail(err, EINVAL,
					"cannot group by '%s'; the keys are %s",
					*name, known);
	report->by_task = g_strv_contains(chosen, "thread") ?
				  BY_THREAD :
				  g_strv_contains(chosen, "process");
	report->by_event = g_strv_contains(chosen, "event");
	for (const char *const *name = key_names + 3; *name; name++) {
		if (!g_strv_contains(chosen, *name) &&
		    (strcmp(*name, "dso") != 0 ||
		     !g_strv_contains(chosen, "symbol")))
			continue;
		report->keys[report->key_count++] = tmk_field_named(*name);
		report->output.wants |= tmk_field_named(*name)->wants;
	}
	return 0;
}

struct tmk_output *tmk_report_create(enum tmk_format format, const char *keys,
				     const char *order, struct tmk_error *err)
{
	struct report *report = g_new(struct report, 1);
	int ret;

	*report = (struct report){
		.output.ops = &report_ops,
		.format = format,
		.order = g_strsplit(order ?: "", ",", 0),
		.rows = tmk_array_new(struct entry),
	};
	ret = choose_keys(report, keys ?: "thread", err);
	report->groups = tmk_group_table_create(report->key_count);
	/* An empty report has the same columns, so a wrong one fails before the decode. */
	if (!ret && !sort_rows(report, err))
		return &report->output;
	tmk_output_destroy(&report->output);
	return NULL;
}
