// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "tools/rows.h"

#define MAX_COLUMNS 128

struct reader {
	struct rows *rows;
	FILE *file;
	char *text;
	size_t capacity;
	size_t line;
	GHashTable *columns; /* from a name to its place in @fields */
	char *fields[MAX_COLUMNS];
	size_t nr_fields;
};

static void reader_open(struct reader *reader, struct rows *rows,
			const char *path)
{
	*reader = (struct reader){ .rows = rows, .file = fopen(path, "re") };
	if (!reader->file)
		err(1, "%s", path);
	reader->columns =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	rows->name = path;
	for (int i = 0; i < LOG_MAX_CPUS; i++)
		rows->cpus[i].rows =
			g_array_new(false, false, sizeof(struct row));
}

static void reader_close(struct reader *reader)
{
	g_hash_table_unref(reader->columns);
	free(reader->text);
	fclose(reader->file);
}

G_GNUC_NORETURN static void reject(const struct reader *reader,
				   const char *problem, const char *what)
{
	errx(1, "%s:%zu: %s %s", reader->rows->name, reader->line, problem,
	     what);
}

static bool next_line(struct reader *reader)
{
	if (getline(&reader->text, &reader->capacity, reader->file) < 0)
		return false;
	reader->line++;
	g_strchomp(reader->text);
	return true;
}

/* Quotes only hide commas here: no field that is scored has any. */
static void split_csv(struct reader *reader)
{
	bool quoted = false;

	reader->fields[0] = reader->text;
	reader->nr_fields = 1;
	for (char *at = reader->text; *at; at++) {
		quoted ^= *at == '"';
		if (*at != ',' || quoted)
			continue;
		if (reader->nr_fields == MAX_COLUMNS)
			reject(reader, "too many", "columns");
		*at = '\0';
		reader->fields[reader->nr_fields++] = at + 1;
	}
}

static const char *field(const struct reader *reader, const char *name)
{
	char **place = g_hash_table_lookup(reader->columns, name);

	if (!place || place >= reader->fields + reader->nr_fields)
		reject(reader, "no column", name);
	return *place;
}

static uint64_t unsigned_field(const struct reader *reader, const char *name)
{
	const char *text = field(reader, name);
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (!g_ascii_isdigit(*text) || *end)
		reject(reader, "no number in", name);
	return value;
}

static int64_t id(const struct reader *reader, const char *name)
{
	return *field(reader, name) ? (int64_t)unsigned_field(reader, name) :
				      NO_ID;
}

static void add_row(struct reader *reader, uint64_t cpu, struct row *row)
{
	if (cpu >= LOG_MAX_CPUS)
		reject(reader, "no such", "CPU");
	row->line = reader->line;
	g_array_append_val(reader->rows->cpus[cpu].rows, *row);
}

static void read_csv(struct rows *rows, const char *path,
		     void (*complete)(const struct reader *, struct row *))
{
	struct reader reader;

	reader_open(&reader, rows, path);
	if (!next_line(&reader))
		reject(&reader, "no", "header");
	split_csv(&reader);
	for (size_t i = 0; i < reader.nr_fields; i++)
		g_hash_table_insert(reader.columns, g_strdup(reader.fields[i]),
				    &reader.fields[i]);

	while (next_line(&reader)) {
		struct row row = {};

		split_csv(&reader);
		row.ip = unsigned_field(&reader, "ip");
		row.pid = id(&reader, "pid");
		row.tid = id(&reader, "tid");
		complete(&reader, &row);
		add_row(&reader, unsigned_field(&reader, "cpu"), &row);
	}
	reader_close(&reader);
}

static void complete_truth(const struct reader *reader, struct row *row)
{
	row->slice = id(reader, "slice");
}

static void complete_answer(const struct reader *reader, struct row *row)
{
	static const char *const names[] = { "exact", "ambiguous", "unknown" };
	const char *confidence = field(reader, "confidence");

	while (strcmp(confidence, names[row->confidence]) != 0)
		if (++row->confidence == NR_CONFIDENCES)
			reject(reader, "no such confidence:", confidence);
	row->other_tid = id(reader, "other_tid");
	row->symbol = g_intern_string(field(reader, "symbol"));
}

void rows_read_truth(struct rows *rows, const char *path)
{
	read_csv(rows, path, complete_truth);
}

void rows_read_tidemark(struct rows *rows, const char *path)
{
	read_csv(rows, path, complete_answer);
}

/* The number at *@at, and the @separator that has to follow it. */
static uint64_t scan(const struct reader *reader, char **at, int base,
		     const char *separator)
{
	char *start = *at;
	uint64_t value = strtoull(start, at, base);

	if (*at == start)
		reject(reader, "cannot parse", reader->text);
	*at += strspn(*at, " ");
	if (!g_str_has_prefix(*at, separator))
		reject(reader, "cannot parse", reader->text);
	*at += strlen(separator);
	return value;
}

void rows_read_perf(struct rows *rows, const char *path)
{
	struct reader reader;

	reader_open(&reader, rows, path);
	while (next_line(&reader)) {
		struct row row = { .other_tid = NO_ID, .symbol = "" };
		char *at = reader.text;
		uint64_t cpu;

		row.pid = (int64_t)scan(&reader, &at, 10, "/");
		row.tid = (int64_t)scan(&reader, &at, 10, "[");
		cpu = scan(&reader, &at, 10, "]");
		row.ip = scan(&reader, &at, 16, "");
		row.confidence = row.tid == NO_ID ? UNKNOWN : EXACT;
		add_row(&reader, cpu, &row);
	}
	reader_close(&reader);
}
