// SPDX-License-Identifier: GPL-2.0-only
/* One row for each group of a report, the largest first. */
#include <malloc.h>

#include "analysis/latency.h"
#include "analysis/sharing.h"
#include "tables/report.h"
#include "format/table.h"

#define ROWS_AHEAD 8
#define CHILDREN "children_"

struct table {
	const struct tmk_report *report;
	bool is_text;
	GArray *rows; /* struct entry */
	struct tmk_set *percentiles; /* either may be NULL */
	struct tmk_set *lines;
	GHashTable *inclusive; /* see tmk_children_join(); may be NULL */
};

struct entry {
	const struct tmk_group_key *key;
	u64 weight;
	u64 tie; /* orders those of one weight, so that the sort seldom reads a key */
};

static struct tmk_group group_of(const struct table *t,
				 const struct tmk_group_key *key)
{
	return tmk_group_of(t->report->groups, key);
}

/* With --children, this is the group with all that it calls. */
static struct tmk_group whole_of(const struct table *t,
				 const struct tmk_group_key *key)
{
	if (!t->inclusive)
		return group_of(t, key);
	return tmk_group_of(t->report->inclusive,
			    g_hash_table_lookup(t->inclusive, key));
}

static const char *kind_of(const struct table *t,
			   const struct tmk_group_key *key)
{
	if (key->lifetime == TMK_UNTRACED_LIFETIME)
		return "untraced";
	if (!t->report->by_task)
		return NULL;
	if (key->ids.pid == TMK_NO_ID &&
	    (key->ids.tid == TMK_NO_ID || t->report->by_task == TMK_BY_PROCESS))
		return "unknown";
	if (!key->ids.pid)
		return "idle";
	return t->is_text ? NULL : "thread";
}

static void add_key(struct tmk_table_row *row, const struct table *t,
		    const struct tmk_group_key *key, size_t index)
{
	struct tmk_cell cell = tmk_report_key(t->report, key, index);
	const struct tmk_field *field = t->report->keys[index];

	/* As perf does, to leave room for the figures. */
	if (t->is_text && cell.is_set &&
	    field->needs.parts & (TMK_ROW_LOCATION | TMK_ROW_LINE) &&
	    *cell.text == '/')
		cell.text = strrchr(cell.text, '/') + 1;
	tmk_table_add(row, field->column.name, field->column.type, cell);
}

static void add_keys(struct tmk_table_row *row, const struct table *t,
		     const struct tmk_group_key *key,
		     const struct tmk_identity *identity)
{
	const struct tmk_report *report = t->report;

	if (report->by_task || report->by_address)
		tmk_table_id(row, "pid", key->ids.pid);
	if (report->by_task == TMK_BY_THREAD)
		tmk_table_id(row, "tid", key->ids.tid);
	if (report->by_comm)
		add_key(row, t, key, 0);
	else if (report->by_task)
		tmk_table_text(row, "comm", identity ? identity->comm : NULL);
	tmk_table_text(row, "kind", kind_of(t, key));
	for (size_t i = report->by_comm; i < report->key_count; i++)
		add_key(row, t, key, i);
}

static void add_sharing(struct tmk_table_row *row, const struct table *t,
			const struct tmk_group_key *key,
			const struct tmk_identity *identity)
{
	const struct tmk_shared_line *line = NULL;
	struct tmk_line_key wanted = { TMK_NO_ID, 0, 0 };

	if (t->report->cacheline < 0)
		return;
	wanted.address =
		tmk_report_key(t->report, key, t->report->cacheline).number;
	if (!(wanted.address >> 63)) {
		wanted.pid = key->ids.pid;
		wanted.lifetime = identity ? identity->process_lifetime : 0;
	}
	line = t->lines ? tmk_set_find(t->lines, &wanted) : NULL;
	tmk_table_text(row, "sharing", line ? line->sharing : NULL);
	tmk_table_text(row, "threads", line ? line->threads : NULL);
	tmk_table_text(row, "writers", line ? line->writers : NULL);
}

static void add_loads(struct tmk_table_row *row, const struct table *t,
		      const struct tmk_group_key *key)
{
	const struct tmk_percentiles *of =
		t->percentiles ? tmk_set_find(t->percentiles, &key) : NULL;

	if (!t->report->ranks_loads)
		return;
	tmk_table_add(row, "load_median", TMK_NUMBER,
		      tmk_cell_if(!!of, of ? of->median : 0));
	tmk_table_add(row, "load_p99", TMK_NUMBER,
		      tmk_cell_if(!!of, of ? of->p99 : 0));
	tmk_table_add(row, "loads", TMK_NUMBER,
		      tmk_cell_if(!!of, of ? of->loads : 0));
}

/* From the measure at @first, up to @count of them. */
static void add_measures(struct tmk_table_row *row,
			 const struct tmk_group *group,
			 const struct tmk_total *total, size_t first,
			 size_t count)
{
	for (const struct tmk_measure *each = tmk_measures + first;
	     each->name && count--; each++)
		tmk_measure_add(row, each->name, each, group, total);
}

static void add_measures_if(struct tmk_table_row *row,
			    const struct tmk_group *group,
			    const struct tmk_total *total, bool is_last)
{
	for (const struct tmk_measure *each = tmk_measures; each->name; each++)
		if (each->is_last == is_last)
			tmk_measure_add(row, each->name, each, group, total);
}

/* Each is the measure that is named after its prefix. */
static const char *const children_columns[] = {
	CHILDREN "percent",	 CHILDREN "samples", CHILDREN "period",
	CHILDREN "instructions", CHILDREN "cycles",
};

static const struct tmk_measure *measure_named(const char *name)
{
	for (const struct tmk_measure *each = tmk_measures; each->name; each++)
		if (!strcmp(each->name, name))
			return each;
	return NULL;
}

/* From the column at @first, up to @count of them. */
static void add_children(struct tmk_table_row *row, const struct table *t,
			 const struct tmk_group *whole,
			 const struct tmk_total *total, size_t first,
			 size_t count)
{
	if (!t->report->has_children)
		return;
	for (size_t i = first; i < ARRAY_SIZE(children_columns) && count--;
	     i++) {
		const char *name = children_columns[i];

		tmk_measure_add(row, name,
				measure_named(name + strlen(CHILDREN)), whole,
				total);
	}
}

/* Groups lie all over memory. Most take two cache lines. */
static void prefetch_group(const struct table *t, const struct entry *entry)
{
	if (entry > tmk_array_last(t->rows, struct entry))
		return;
	__builtin_prefetch(entry->key);
	__builtin_prefetch((const char *)entry->key + 64);
}

/* Scripts have the names first. A person reads the share first, and what fits of the figures. */
static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *row)
{
	static const struct tmk_group_key no_key;
	static const struct tmk_total nothing;
	const struct table *t = data;
	const struct tmk_query *query = t->report->query;
	const struct tmk_group_key *key =
		item ? ((const struct entry *)item)->key : &no_key;
	const struct tmk_total *total = item ? &t->report->totals[key->event] :
					       &nothing;
	const char *event = item ? query->events->pdata[key->event] : NULL;
	struct tmk_group group = item ? group_of(t, key) : (struct tmk_group){};
	struct tmk_group whole = item && t->inclusive ? whole_of(t, key) :
							group;

	group.identity = whole.identity;
	if (item)
		prefetch_group(t, (const struct entry *)item + ROWS_AHEAD);
	if (t->is_text) {
		add_children(row, t, &whole, total, 0, 1);
		add_measures(row, &group, total, 0, 1);
		tmk_table_text(row, "event",
			       t->report->by_event ? event : NULL);
		add_keys(row, t, key, group.identity);
		add_sharing(row, t, key, group.identity);
		add_measures(row, &group, total, 1, 1);
		row->essential = row->schema.count;
		add_children(row, t, &whole, total, 1, SIZE_MAX);
		add_loads(row, t, key);
		add_measures(row, &group, total, 2, SIZE_MAX);
	} else {
		add_keys(row, t, key, group.identity);
		add_measures_if(row, &group, total, false);
		tmk_table_text(row, "event", event);
		add_sharing(row, t, key, group.identity);
		add_loads(row, t, key);
		add_children(row, t, &whole, total, 0, SIZE_MAX);
	}
	if (t->report->request->flags & TIDEMARK_ORIGIN) {
		tmk_table_text(row, "host",
			       item ? query->sideband->host : NULL);
		tmk_table_text(row, "capture",
			       item ? query->session->path : NULL);
	}
	if (!t->is_text)
		add_measures_if(row, &group, total, true);
}

static int compare_by_weight(const void *left, const void *right, void *data)
{
	const struct entry *a = left, *b = right;
	const struct table *t = data;
	const struct tmk_report *report = t->report;
	int order =
		(report->by_event ? tmk_compare(a->key->event, b->key->event) : 0) ?:
			tmk_compare(b->weight, a->weight) ?:
			tmk_compare(a->tie, b->tie);

	if (!order && report->totals[a->key->event].has & TMK_HAS_INSTRUCTIONS)
		order = tmk_compare(
			group_of(t, b->key).sums[TMK_SUM_INSTRUCTIONS],
			group_of(t, a->key).sums[TMK_SUM_INSTRUCTIONS]);
	order = order ?: tmk_compare(a->key->ids.pid, b->key->ids.pid);
	order = order ?: tmk_compare(a->key->ids.tid, b->key->ids.tid);
	for (size_t i = 0; !order && i < report->key_count; i++)
		order = tmk_compare_cells(report->keys[i]->column.type,
					  tmk_report_key(report, a->key, i),
					  tmk_report_key(report, b->key, i), 1);
	return order ?: tmk_compare(a->key->lifetime, b->key->lifetime);
}

struct rank {
	u64 value;
	u64 rank;
};

static int compare_ranked(const void *a, const void *b, void *type)
{
	u64 left = (*(struct rank *const *)a)->value;
	u64 right = (*(struct rank *const *)b)->value;

	return tmk_compare_cells(GPOINTER_TO_INT(type), tmk_cell_if(left, left),
				 tmk_cell_if(right, right), 1);
}

/* Shifts into each tie the rank of its thread, or if @index is not -1 of that key. Returns the bits that it took. */
static unsigned int add_ranks(struct table *t, int index, unsigned int room)
{
	struct tmk_set *ranks = tmk_set_new(struct rank, rank);
	g_autofree struct rank **of_row = g_new(struct rank *, t->rows->len);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	struct entry *all = (struct entry *)t->rows->data;
	enum tmk_type type = index < 0 ? TMK_NUMBER :
					 t->report->keys[index]->column.type;
	struct rank *each;
	unsigned int bits;

	for (size_t i = 0; i < t->rows->len; i++) {
		const struct tmk_group_key *key = all[i].key;
		u64 thread = ((u64)key->ids.pid << 32 | key->ids.tid) + 1;

		prefetch_group(t, &all[i + ROWS_AHEAD]);
		of_row[i] = tmk_set_get(ranks, index < 0 ? &thread :
							   &key->values[index]);
	}
	tmk_set_for_each(each, ranks)
		g_ptr_array_add(sorted, each);
	g_ptr_array_sort_with_data(sorted, compare_ranked,
				   GINT_TO_POINTER(type));
	for (size_t i = 0; i < sorted->len; i++)
		((struct rank *)sorted->pdata[i])->rank = i;
	bits = g_bit_storage(sorted->len);
	for (size_t i = 0; bits <= room && i < t->rows->len; i++)
		all[i].tie = all[i].tie << bits | of_row[i]->rank;
	tmk_set_destroy(ranks);
	return MIN(bits, room);
}

/* Most groups of a large report have one weight, and names take long to compare. */
static void break_ties(struct table *t)
{
	const struct tmk_report *report = t->report;
	unsigned int room = 64;

	/* There, instructions come before the keys. */
	if (tmk_streams_have_flow(report->query->capture->streams))
		return;
	for (int index = -1; room && index < (int)report->key_count; index++)
		room -= add_ranks(t, index, room);
}

static int list_rows(struct table *t, struct tmk_error *err)
{
	g_autoptr(GPtrArray) keys = tmk_group_table_list(t->report->groups);
	struct tmk_total *totals = t->report->totals;
	int ret = tmk_report_check_keys(t->report, keys, err);

	if (ret)
		return ret;
	if (t->inclusive && keys->len && !t->report->has_stacks)
		tmk_note(
			t->report->query->notes,
			"no sample has callers, so --children can add none: record with -g or --call-graph dwarf");
	for (unsigned int i = 0; i < keys->len; i++) {
		const struct tmk_group_key *key = keys->pdata[i];
		struct tmk_group group = group_of(t, key);

		for (int sum = 0; sum < TMK_SUMS; sum++)
			totals[key->event].sums[sum] += group.sums[sum];
	}
	for (unsigned int i = 0; i < keys->len; i++) {
		const struct tmk_group_key *key = keys->pdata[i];
		enum tmk_sum sum = tmk_weight_of(&totals[key->event]);
		struct entry entry = { .key = key,
				       .weight = whole_of(t, key).sums[sum] };

		if (100 * (double)entry.weight >=
		    t->report->request->percent_limit *
			    (double)totals[key->event].sums[sum])
			g_array_append_val(t->rows, entry);
	}
	g_clear_pointer(&keys, g_ptr_array_unref);
	break_ties(t);
	g_array_sort_with_data(t->rows, compare_by_weight, t);
	return 0;
}

/* The column of a thread or process is that of its id. Returns -1 if there is none. */
static int find_column(const struct tmk_schema *schema, const char *name)
{
	return tmk_schema_find(schema, !strcmp(name, "thread")	? "tid" :
				       !strcmp(name, "process") ? "pid" :
								  name);
}

static bool is_figure(const char *name)
{
	return measure_named(name) || g_str_has_prefix(name, "load") ||
	       g_str_has_prefix(name, CHILDREN);
}

int tmk_report_list_columns(const struct tmk_report *report,
			    struct tmk_schema *schema, struct tmk_error *err)
{
	struct table t = { .report = report };

	tmk_table_describe(&(struct tmk_table){ .fill = fill_row, .data = &t },
			   schema);
	for (char **name = report->order; *name; name++)
		if (find_column(schema, *name) < 0)
			return tmk_fail(
				err, TMK_EUSAGE,
				"cannot sort by '%s': the report has no such column",
				*name);
	return 0;
}

/* Figures run from the largest. */
static void sort_rows(const struct tmk_table *table, GArray *rows, char **order)
{
	struct tmk_schema schema;

	tmk_table_describe(table, &schema);
	for (size_t i = g_strv_length(order); i--;)
		tmk_table_sort(table, rows, find_column(&schema, order[i]),
			       is_figure(order[i]) ? -1 : 1);
}

int tmk_report_write(const struct tmk_report *report, struct tmk_error *err)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(TMK_PAGE);
	g_autoptr(GArray) rows = tmk_array_new(struct entry);
	struct table t = {
		.report = report,
		.rows = rows,
		.percentiles = report->latencies ?
				       tmk_latencies_rank(report->latencies) :
				       NULL,
		.lines = report->touches ?
				 tmk_touches_judge(report->touches, strings) :
				 NULL,
		.inclusive = report->has_children ? tmk_children_join(report) :
						    NULL,
	};
	struct tmk_table table = { fill_row, &t, rows, report->order };
	int ret;

	/* The decoders have left much free memory in the arenas of their threads. */
	malloc_trim(0);
	ret = list_rows(&t, err);
	if (!report->order_is_keys)
		sort_rows(&table, rows, report->order);
	t.is_text = report->request->format == TIDEMARK_TEXT;
	ret = ret ?: tmk_table_write(&table, report->query, err);
	g_clear_pointer(&t.percentiles, tmk_set_destroy);
	g_clear_pointer(&t.inclusive, g_hash_table_unref);
	g_clear_pointer(&t.lines, tmk_set_destroy);
	return ret;
}
