// SPDX-License-Identifier: GPL-2.0-only
#include "counters/intervals.h"

#include "attrib/decide.h"
#include "capture/layout.h"
#include "format/table.h"
#include "sched/cursor.h"
#include "util/text.h"

#define MAX_FRACTIONAL 1e15

/* Counters were read at some moment between the two. */
struct moment {
	u64 before;
	u64 after;
};

struct row {
	struct moment start;
	struct moment end;
	u64 socket;
	struct tmk_cell event;
	struct tmk_cell count;
	struct tmk_cell unit;
	struct tmk_cell running;
	struct tmk_cell threads;
};

struct reader {
	struct tmk_query *query;
	const struct tmk_timeline *markers;
	struct tmk_timeline_cache *cache;
	GArray *rows;
	GStringChunk *strings;
	GHashTable *sockets; /* by CPU */

	/* By socket: its list for this interval, once that is made. */
	GHashTable *threads;

	struct moment start;
	struct moment end;
	u64 reads;
};

/* Adds @task, which is NULL where markers are missing. Returns whether the filter wants it. */
static bool add_task(const struct reader *reader, GHashTable *tasks,
		     const struct tmk_task *task, int cpu)
{
	struct tmk_query *query = reader->query;
	u64 time = reader->end.after;
	struct tmk_event event = { .has = time ? TMK_HAS_TIME : 0,
				   .cpu = cpu,
				   .time = time };
	struct tmk_row row = { .event = &event };

	g_hash_table_add(tasks, (void *)task);
	tmk_decide_only(task ? tmk_task_owner(task, time) : TMK_ANY_TASK,
			TMK_BY_MARKERS, &row, 1);
	return tmk_filter_apply(&query->filter, &row, 1,
				&query->tally.filtered);
}

static bool add_tasks_of_cpu(const struct reader *reader, GHashTable *tasks,
			     int cpu)
{
	struct tmk_timeline_cursor cursor =
		tmk_timeline_cursor(reader->markers, cpu, reader->cache);
	u64 error = cursor.timeline->error;
	bool wanted = false;
	u32 last;

	if (!cursor.cpu)
		return add_task(reader, tasks, NULL, cpu);
	last = tmk_timeline_last_begun(&cursor,
				       tmk_plus(reader->end.after, error));
	for (u32 i = tmk_timeline_last_ended(
		     &cursor, tmk_minus(reader->start.before, error));
	     i <= last; i++)
		wanted |= add_task(reader, tasks,
				   tmk_timeline_at(&cursor, i).task, cpu);
	return wanted;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct tmk_task *a = left, *b = right;

	return tmk_compare(a ? a->ids.tid : TMK_NO_ID,
			   b ? b->ids.tid : TMK_NO_ID);
}

/* Who may have run on @socket in the interval; NULL if none is selected. */
static const char *list_threads(const struct reader *reader, u64 socket)
{
	g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GList) sorted = NULL;
	void *cpu, *its_socket;
	bool wanted = false;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, reader->sockets);
	while (g_hash_table_iter_next(&iter, &cpu, &its_socket))
		if (GPOINTER_TO_SIZE(its_socket) == socket)
			wanted |= add_tasks_of_cpu(reader, tasks,
						   GPOINTER_TO_INT(cpu));
	if (!g_hash_table_size(tasks))
		wanted = add_task(reader, tasks, NULL, TMK_NO_CPU);
	if (!wanted)
		return NULL;

	sorted = g_list_sort(g_hash_table_get_keys(tasks), compare_tasks);
	for (GList *each = sorted; each; each = each->next) {
		const struct tmk_task *task = each->data;

		if (task)
			g_string_append_printf(text, " %u", task->ids.tid);
		else
			g_string_append(text, " ?");
	}
	return g_string_chunk_insert_const(reader->strings, text->str + 1);
}

/* All events of a socket share one list. */
static const char *threads_of(const struct reader *reader, u64 socket)
{
	void *key = GSIZE_TO_POINTER(socket);

	if (!g_hash_table_contains(reader->threads, key))
		g_hash_table_insert(reader->threads, key,
				    (void *)list_threads(reader, socket));
	return g_hash_table_lookup(reader->threads, key);
}

static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *table)
{
	const struct row *row = item ?: &(struct row){};
	const struct moment *start = &row->start, *end = &row->end;

	tmk_table_number(table, "start_ns", start->after);
	tmk_table_number(table, "end_ns", end->after);
	tmk_table_number(table, "skew_ns",
			 MAX(start->after - start->before,
			     end->after - end->before));
	tmk_table_number(table, "socket", row->socket);
	tmk_table_add(table, "event", TMK_TEXT, row->event);
	tmk_table_add(table, "count", TMK_RATIO, row->count);
	tmk_table_add(table, "unit", TMK_TEXT, row->unit);
	tmk_table_add(table, "running", TMK_RATIO, row->running);
	tmk_table_add(table, "threads", TMK_TEXT, row->threads);
}

void tmk_intervals_describe(struct tmk_schema *schema)
{
	tmk_table_describe(&(struct tmk_table){ .fill = fill_row }, schema);
}

static bool parse_number(const char *text, u64 max, u64 *number)
{
	return g_ascii_string_to_unsigned(text, 10, 0, max, number, NULL);
}

/* perf gives an event that has a unit with decimals. */
static bool parse_amount(const char *text, struct tmk_cell *cell)
{
	double value;
	char *end;

	*cell = (struct tmk_cell){ .is_set = !!*text, .is_whole = true };
	if (!*text || parse_number(text, UINT64_MAX, &cell->number))
		return true;
	value = g_ascii_strtod(text, &end);
	if (*end || !(value >= 0 && value < MAX_FRACTIONAL))
		return false;
	*cell = tmk_cell_ratio(1, (u64)(value * 2 * TMK_RATIO_ONE),
			       2 * TMK_RATIO_ONE);
	return true;
}

static struct tmk_cell text_cell(const struct reader *reader, const char *text)
{
	return tmk_cell_text(
		*text ? g_string_chunk_insert_const(reader->strings, text) :
			NULL);
}

static bool read_count(struct reader *reader, char **fields)
{
	struct row row = { .start = reader->start, .end = reader->end };

	if (g_strv_length(fields) < 5 ||
	    !parse_number(fields[0], INT32_MAX, &row.socket) ||
	    !parse_amount(fields[2], &row.count) ||
	    !parse_amount(fields[4], &row.running))
		return false;
	/* Nothing says when the count of the first read began. */
	if (reader->reads < 2)
		return true;
	row.event = text_cell(reader, fields[1]);
	row.unit = text_cell(reader, fields[3]);
	row.threads = tmk_cell_text(threads_of(reader, row.socket));
	if (row.threads.text)
		g_array_append_val(reader->rows, row);
	return true;
}

static bool read_moment(struct reader *reader, char **fields)
{
	const struct tmk_clock *clock = &reader->query->sideband->clock;
	u64 stamp, skew, time;

	if (g_strv_length(fields) < 2 ||
	    !parse_number(fields[0], UINT64_MAX, &stamp) ||
	    !parse_number(fields[1], UINT64_MAX, &skew))
		return false;
	reader->start = reader->end;
	time = tmk_clock_time(clock, stamp);
	reader->end.before = tmk_minus(time, skew);
	reader->end.after = tmk_plus(time, reader->markers->tick);
	reader->reads++;
	g_hash_table_remove_all(reader->threads);
	return reader->start.after <= reader->end.after;
}

static bool read_cpu(struct reader *reader, char **fields)
{
	u64 cpu, socket;

	if (g_strv_length(fields) < 2 ||
	    !parse_number(fields[0], TMK_MAX_CPUS - 1, &cpu) ||
	    !parse_number(fields[1], INT32_MAX, &socket))
		return false;
	g_hash_table_insert(reader->sockets, GINT_TO_POINTER(cpu),
			    GSIZE_TO_POINTER(socket));
	g_hash_table_remove_all(reader->threads);
	return true;
}

static bool read_line(struct reader *reader, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, "\t", 0);

	if (!g_strcmp0(fields[0], "cpu"))
		return read_cpu(reader, fields + 1);
	if (!g_strcmp0(fields[0], "read"))
		return read_moment(reader, fields + 1);
	if (!g_strcmp0(fields[0], "count"))
		return read_count(reader, fields + 1);
	return true;
}

static int print_lines(struct tmk_query *query,
		       struct tmk_timeline_cache *cache, const char *path,
		       struct tmk_lines *lines, struct tmk_error *err)
{
	g_autoptr(GArray) rows = tmk_array_new(struct row);
	g_autoptr(GHashTable) sockets = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	struct reader reader = {
		.query = query,
		.markers =
			&query->session->evidence.timelines[TMK_FROM_MARKERS],
		.cache = cache,
		.rows = rows,
		.strings = strings,
		.sockets = sockets,
		.threads = threads,
	};
	const char *line;

	do
		line = tmk_lines_next(lines);
	while (line && read_line(&reader, line));
	if (line)
		tmk_note_damage(query->notes, "%s: damaged from line %u on",
				path, lines->number);
	query->tally.rows[TMK_UNKNOWN] = rows->len;
	return tmk_table_write(&(struct tmk_table){ .fill = fill_row,
						    .items = rows },
			       query, err);
}

static bool is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

/* The file's whole lines. */
static char *load(const char *path, size_t *size, struct tmk_notes *notes,
		  struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_open(path, err);
	char *text;

	if (!file)
		return NULL;
	text = tmk_file_load(file, 0, file->size, err);
	*size = file->size;
	tmk_file_close(file);
	if (text && *size && !is_line_end(text[*size - 1])) {
		tmk_note_damage(notes, "%s: cut short", path);
		while (*size && !is_line_end(text[*size - 1]))
			text[--*size] = '\0';
	}
	return text;
}

int tmk_intervals_print(struct tmk_query *query,
			struct tmk_timeline_cache *cache, const char *path,
			struct tmk_error *err)
{
	size_t size = 0;
	g_autofree char *text = load(path, &size, query->notes, err);
	struct tmk_lines lines;
	int ret = text ? tmk_lines_init(&lines, text, size, path, err) : -EIO;

	if (ret)
		return ret;
	if (g_strcmp0(tmk_lines_next(&lines), TMK_INTERVALS_HEADER) != 0)
		return tmk_fail(
			err, EBADMSG,
			"%s: damaged, or from a later tidemark: it does not begin with '%s'",
			path, TMK_INTERVALS_HEADER);
	if (!query->sideband->clock.known)
		return tmk_fail(err, ENODATA,
				"%s: the capture has no clock for its stamps",
				path);
	return print_lines(query, cache, path, &lines, err);
}
