// SPDX-License-Identifier: GPL-2.0-only
/* One row for each group of a report, the largest first. */
#include <malloc.h>

#include "analysis/latency.h"
#include "analysis/sharing.h"
#include "format/report.h"
#include "format/table.h"
#include "model/trace.h"
#include "util/parallel.h"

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

/* A group, and the cell by which it is being sorted. */
struct entry {
	const struct tmk_group_key *key;
	union {
		struct tmk_cell cell;
		/* For the first sort, so that it seldom has to look at the group. */
		struct {
			u64 weight;
			u64 tie;
		};
	};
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
	const char *name = t->report->keys[index]->name;

	/* As perf does, to leave room for the figures. */
	if (t->is_text && cell.kind == TMK_CELL_TEXT && *cell.text == '/' &&
	    t->report->keys[index]->wants &
		    (TMK_WANTS_LOCATIONS | TMK_WANTS_LINES))
		cell.text = strrchr(cell.text, '/') + 1;
	tmk_table_add(row, name, cell);
}

static void add_keys(struct tmk_table_row *row, const struct table *t,
		     const struct tmk_group_key *key,
		     const struct tmk_identity *identity)
{
	const struct tmk_report *report = t->report;

	if (report->by_task || report->by_address)
		tmk_table_add(row, "pid", tmk_cell_id(key->ids.pid));
	if (report->by_task == TMK_BY_THREAD)
		tmk_table_add(row, "tid", tmk_cell_id(key->ids.tid));
	if (report->by_comm)
		add_key(row, t, key, 0);
	else if (report->by_task)
		tmk_table_add(row, "comm",
			      tmk_cell_text(identity ? identity->comm : NULL));
	tmk_table_add(row, "kind", tmk_cell_text(kind_of(t, key)));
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
	tmk_table_add(row, "sharing",
		      tmk_cell_text(line ? line->sharing : NULL));
	tmk_table_add(row, "threads",
		      tmk_cell_text(line ? line->threads : NULL));
	tmk_table_add(row, "writers",
		      tmk_cell_text(line ? line->writers : NULL));
}

static void add_loads(struct tmk_table_row *row, const struct table *t,
		      const struct tmk_group_key *key)
{
	const struct tmk_percentiles *of =
		t->percentiles ? tmk_set_find(t->percentiles, &key) : NULL;

	if (!t->report->ranks_loads)
		return;
	tmk_table_add(row, "load_median",
		      tmk_cell_if(!!of, TMK_CELL_NUMBER, of ? of->median : 0));
	tmk_table_add(row, "load_p99",
		      tmk_cell_if(!!of, TMK_CELL_NUMBER, of ? of->p99 : 0));
	tmk_table_add(row, "loads",
		      tmk_cell_if(!!of, TMK_CELL_NUMBER, of ? of->loads : 0));
}

/* From the measure at @first, up to @count of them. */
static void add_measures(struct tmk_table_row *row,
			 const struct tmk_group *group,
			 const struct tmk_total *total, size_t first,
			 size_t count)
{
	for (const struct tmk_measure *each = tmk_measures + first;
	     each->name && count--; each++)
		tmk_table_add(row, each->name, tmk_measure(each, group, total));
}

static void add_measures_if(struct tmk_table_row *row,
			    const struct tmk_group *group,
			    const struct tmk_total *total, bool is_last)
{
	for (const struct tmk_measure *each = tmk_measures; each->name; each++)
		if (each->is_last == is_last)
			tmk_table_add(row, each->name,
				      tmk_measure(each, group, total));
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

		tmk_table_add(
			row, name,
			tmk_measure(measure_named(name + strlen(CHILDREN)),
				    whole, total));
	}
}

/* Groups lie all over memory. Most take two cache lines. */
static void prefetch_group(const void *key)
{
	__builtin_prefetch(key);
	__builtin_prefetch((const char *)key + 64);
}

/* Scripts have the names first. A person reads the share first, and what fits of the figures. */
static void fill_row(const void *data, size_t index, struct tmk_table_row *row)
{
	static const struct tmk_group_key header;
	static const struct tmk_total nothing;
	const struct table *t = data;
	const struct tmk_recording *recording = &t->report->output.recording;
	bool is_header = !t->rows || index == t->rows->len;
	const struct tmk_group_key *key =
		is_header ? &header :
			    g_array_index(t->rows, struct entry, index).key;
	const struct tmk_total *total =
		is_header ? &nothing : &t->report->totals[key->event];
	const char *event = is_header ? NULL :
					recording->events->pdata[key->event];
	struct tmk_group group = is_header ? (struct tmk_group){} :
					     group_of(t, key);
	struct tmk_group whole = is_header || !t->inclusive ? group :
							      whole_of(t, key);

	group.identity = whole.identity;
	if (!is_header && index + ROWS_AHEAD < t->rows->len)
		prefetch_group(
			g_array_index(t->rows, struct entry, index + ROWS_AHEAD)
				.key);
	if (t->is_text) {
		add_children(row, t, &whole, total, 0, 1);
		add_measures(row, &group, total, 0, 1);
		tmk_table_add(row, "event",
			      tmk_cell_text(t->report->by_event ? event :
								  NULL));
		add_keys(row, t, key, group.identity);
		add_sharing(row, t, key, group.identity);
		add_measures(row, &group, total, 1, 1);
		row->essential = row->count;
		add_children(row, t, &whole, total, 1, SIZE_MAX);
		add_loads(row, t, key);
		add_measures(row, &group, total, 2, SIZE_MAX);
	} else {
		add_keys(row, t, key, group.identity);
		add_measures_if(row, &group, total, false);
		tmk_table_add(row, "event", tmk_cell_text(event));
		add_sharing(row, t, key, group.identity);
		add_loads(row, t, key);
		add_children(row, t, &whole, total, 0, SIZE_MAX);
	}
	if (t->report->output.shows_origin) {
		tmk_table_add(row, "host",
			      tmk_cell_text(is_header ?
						    NULL :
						    recording->sideband->host));
		tmk_table_add(row, "capture", tmk_cell_text(recording->path));
	}
	if (!t->is_text)
		add_measures_if(row, &group, total, true);
}

/* Empty cells come last. */
static int compare_cells(struct tmk_cell a, struct tmk_cell b, int sign)
{
	if (a.kind == TMK_CELL_EMPTY || b.kind == TMK_CELL_EMPTY)
		return tmk_compare(b.kind, a.kind);
	if (a.kind == TMK_CELL_TEXT && a.text != b.text)
		return strcmp(a.text, b.text) ?: tmk_compare(a.text, b.text);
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
		order = compare_cells(tmk_report_key(report, a->key, i),
				      tmk_report_key(report, b->key, i), 1);
	return order ?: tmk_compare(a->key->lifetime, b->key->lifetime);
}

struct rank {
	u64 value;
	u64 rank;
};

static int compare_ids(const void *a, const void *b, void *unused)
{
	return tmk_compare_u64(*(void *const *)a, *(void *const *)b);
}

static int compare_values(const void *a, const void *b, void *field)
{
	enum tmk_cell_kind kind = ((const struct tmk_field *)field)->kind;
	u64 left = (*(struct rank *const *)a)->value,
	    right = (*(struct rank *const *)b)->value;

	return compare_cells(tmk_cell_if(left, kind, left),
			     tmk_cell_if(right, kind, right), 1);
}

/* Shifts into each tie the rank of its thread, or if @index is not -1 of that key. Returns the bits that it took. */
static unsigned int add_ranks(struct table *t, int index, unsigned int room)
{
	struct tmk_set *ranks = tmk_set_new(struct rank, rank);
	g_autofree struct rank **of_row = g_new(struct rank *, t->rows->len);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	struct entry *all = (struct entry *)t->rows->data;
	const struct tmk_field *field = index < 0 ? NULL :
						    t->report->keys[index];
	struct rank *each;
	unsigned int bits;

	for (size_t i = 0; i < t->rows->len; i++) {
		const struct tmk_group_key *key = all[i].key;

		of_row[i] = tmk_set_get(
			ranks, index < 0 ? &(u64){ (u64)key->ids.pid << 32 |
						   key->ids.tid } :
					   &key->values[index]);
	}
	tmk_set_for_each(each, ranks)
		g_ptr_array_add(sorted, each);
	g_ptr_array_sort_with_data(sorted,
				   index < 0 ? compare_ids : compare_values,
				   (void *)field);
	for (size_t i = 1; i < sorted->len; i++)
		((struct rank *)sorted->pdata[i])->rank =
			((struct rank *)sorted->pdata[i - 1])->rank +
			(index < 0 ||
			 compare_values(&sorted->pdata[i - 1],
					&sorted->pdata[i], (void *)field));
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
	if (tmk_streams_have_flow(report->output.recording.streams))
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
			t->report->output.recording.notes,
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
		    t->report->percent_limit *
			    (double)totals[key->event].sums[sum])
			g_array_append_val(t->rows, entry);
	}
	g_clear_pointer(&keys, g_ptr_array_unref);
	break_ties(t);
	tmk_parallel_sort(t->report->output.threads, t->rows, compare_by_weight,
			  t);
	return 0;
}

/* The column of a thread or process is that of its id. Returns -1 if there is none. */
static int find_column(const struct tmk_report *report, const char *name)
{
	struct tmk_table_row row = {};

	name = !strcmp(name, "thread")	? "tid" :
	       !strcmp(name, "process") ? "pid" :
					  name;
	fill_row(&(struct table){ .report = report }, 0, &row);
	for (size_t i = 0; i < row.count; i++)
		if (!strcmp(row.names[i], name))
			return (int)i;
	return -1;
}

static bool is_figure(const char *name)
{
	return measure_named(name) || g_str_has_prefix(name, "load") ||
	       g_str_has_prefix(name, CHILDREN);
}

/* The sort is stable. Figures run from the largest. */
static void sort_by(struct table *t, const char *name)
{
	int column = find_column(t->report, name);
	struct tmk_table_row row;

	for (size_t i = 0; i < t->rows->len; i++) {
		row.count = 0;
		fill_row(t, i, &row);
		g_array_index(t->rows, struct entry, i).cell =
			row.cells[column];
	}
	g_array_sort_with_data(t->rows, compare_by_column,
			       GINT_TO_POINTER(is_figure(name) ? -1 : 1));
}

int tmk_report_check_order(const struct tmk_report *report,
			   struct tmk_error *err)
{
	for (char **name = report->order; *name; name++)
		if (find_column(report, *name) < 0)
			return tmk_fail(
				err, TMK_EUSAGE,
				"cannot sort by '%s': the report has no such column",
				*name);
	return 0;
}

int tmk_report_print(const struct tmk_report *report, struct tmk_error *err)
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
	int ret;

	/* The decoders have left much free memory in the arenas of their threads. */
	malloc_trim(0);
	ret = list_rows(&t, err);
	for (size_t i = g_strv_length(report->order);
	     i-- && !report->order_is_keys;)
		sort_by(&t, report->order[i]);
	t.is_text = report->format == TMK_FORMAT_TEXT;
	ret = ret   ?:
		      tmk_table_print(
			      &(struct tmk_table){
				      .format = report->format,
				      .rows = rows->len,
				      .threads = report->output.threads,
				      .fill = fill_row,
				      .data = &t,
				      .width = report->output.width,
				      .shown = report->order },
			      report->output.fd, err);
	g_clear_pointer(&t.percentiles, tmk_set_destroy);
	g_clear_pointer(&t.inclusive, g_hash_table_unref);
	g_clear_pointer(&t.lines, tmk_set_destroy);
	return ret;
}
