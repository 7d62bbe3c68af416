// SPDX-License-Identifier: GPL-2.0-only
/* Each table's batches against the command's CSV, cell by cell. */
#include <inttypes.h>
#include <math.h>

#include "client.h"

/* CSV rounds a ratio to four places. */
#define RATIO_ERROR 0.0000501

/* Takes the next cell, with the comma or newline after it. */
static char *take_cell(const char **csv)
{
	GString *cell = g_string_new(NULL);
	const char *at = *csv;

	for (bool quoted = false; *at && (quoted || !strchr(",\n", *at));
	     at++) {
		if (*at == '"' && !(quoted && at[1] == '"')) {
			quoted = !quoted;
			continue;
		}
		at += *at == '"';
		g_string_append_c(cell, *at);
	}
	*csv = at + !!*at;
	return g_string_free(cell, FALSE);
}

static bool is_null(const struct ArrowArray *column, int64_t at)
{
	const uint8_t *valid = column->buffers[0];

	return valid && !(valid[at / 8] >> at % 8 & 1);
}

static char *spell_time(int64_t ns)
{
	g_autoptr(GDateTime)
		time = g_date_time_new_from_unix_utc(ns / 1000000000);
	g_autofree char *seconds = g_date_time_format(time, "%FT%T");

	return g_strdup_printf("%s.%09" PRId64 "Z", seconds, ns % 1000000000);
}

/* Each type has its own spelling in CSV, so this checks the type too. */
static char *spell(const char *type, const struct ArrowArray *column,
		   int64_t at)
{
	const int32_t *offsets = column->buffers[1];
	const int64_t *numbers = column->buffers[1];

	if (!strcmp(type, "l"))
		return g_strdup_printf("%" PRId64, numbers[at]);
	if (!strcmp(type, "L"))
		return g_strdup_printf("0x%" PRIx64, numbers[at]);
	if (!strcmp(type, "tsn:UTC"))
		return spell_time(numbers[at]);
	if (strcmp(type, "u") != 0)
		g_error("a column has the type %s", type);
	return g_strndup((const char *)column->buffers[2] + offsets[at],
			 offsets[at + 1] - offsets[at]);
}

/* Text could spell anything, so it must not look like a number or a time. */
static bool may_be_text(const char *name, const char *cell)
{
	return !g_regex_match_simple("^(0x[0-9a-f]+|[-.:0-9TZ]+)$", cell, 0,
				     0) ||
	       g_strv_contains(LIST("threads", "writers", NULL), name);
}

static bool equals(const struct ArrowSchema *field,
		   const struct ArrowArray *column, int64_t row,
		   const char *cell)
{
	int64_t at = column->offset + row;
	g_autofree char *spelled = NULL;

	if (is_null(column, at) || !*cell)
		return is_null(column, at) && !*cell;
	if (!strcmp(field->format, "g"))
		return strchr(cell, '.') &&
		       fabs(((const double *)column->buffers[1])[at] -
			    g_ascii_strtod(cell, NULL)) < RATIO_ERROR;
	if (!strcmp(field->format, "u") && g_ascii_isdigit(*cell) &&
	    !may_be_text(field->name, cell))
		return false;
	spelled = spell(field->format, column, at);
	return !strcmp(spelled, cell);
}

static void check_header(const struct ArrowSchema *schema, const char **csv)
{
	g_assert_cmpstr(schema->format, ==, "+s");
	for (int64_t i = 0; i < schema->n_children; i++) {
		g_autofree char *name = take_cell(csv);

		g_assert_cmpstr(schema->children[i]->name, ==, name);
		g_assert_cmpint(schema->children[i]->flags, ==,
				ARROW_FLAG_NULLABLE);
	}
	g_assert_cmpint((*csv)[-1], ==, '\n');
}

static void check_null_count(const struct ArrowArray *column)
{
	int64_t nulls = 0;

	for (int64_t row = 0; row < column->length; row++)
		nulls += is_null(column, column->offset + row);
	g_assert_true(column->null_count == nulls || column->null_count == -1);
}

static void check_batch(const struct ArrowSchema *schema,
			const struct ArrowArray *batch, const char **csv)
{
	g_assert_cmpint(batch->n_children, ==, schema->n_children);
	for (int64_t i = 0; i < batch->n_children; i++)
		check_null_count(batch->children[i]);
	for (int64_t row = 0; row < batch->length && !g_test_failed(); row++) {
		for (int64_t i = 0; i < batch->n_children; i++) {
			const struct ArrowSchema *field = schema->children[i];
			g_autofree char *cell = take_cell(csv);

			expect(equals(field, batch->children[i],
				      batch->offset + row, cell),
			       "%s, of type %s, should be '%s' in row %" PRId64,
			       field->name, field->format, cell, row);
		}
	}
}

/* Everything else is closed on return, so the batches have to stand alone. */
static GArray *take_batches(struct tidemark_capture *capture,
			    const struct tidemark_request *request,
			    struct ArrowSchema *schema)
{
	GArray *batches = g_array_new(FALSE, FALSE, sizeof(struct ArrowArray));
	struct tidemark_table *table = query_ok(capture, request);
	struct ArrowArrayStream stream;
	struct ArrowArray batch;

	if (tidemark_stream(table, &stream) ||
	    stream.get_schema(&stream, schema))
		g_error("the table gives no stream");
	tidemark_table_close(table);
	tidemark_close(capture);
	while (!stream.get_next(&stream, &batch) && batch.release)
		g_array_append_val(batches, batch);
	g_assert_null(stream.get_last_error(&stream));
	stream.release(&stream);
	g_assert_null(stream.release);
	return batches;
}

static void expect_as_command(const char *path, const char *arguments,
			      const struct tidemark_request *request)
{
	bool counts = !strcmp(request->table, "counters");
	struct ArrowSchema schema;
	g_autoptr(GArray) batches = take_batches(
		open_ok(path,
			OPTIONS(.flags = counts ? TIDEMARK_PERF_CLOCK : 0)),
		request, &schema);
	const char *csv;

	run_ok("tidemark %s %s --format csv %s", request->table, path,
	       arguments);
	csv = last.out;
	check_header(&schema, &csv);
	expect(*csv, "the command should give rows");
	for (guint i = 0; i < batches->len; i++) {
		struct ArrowArray *batch =
			&g_array_index(batches, struct ArrowArray, i);

		check_batch(&schema, batch, &csv);
		batch->release(batch);
		g_assert_null(batch->release);
	}
	expect(!*csv || g_test_failed(), "the batches lack rows");
	schema.release(&schema);
}

TEST(arrow, script)
{
	link_demos();
	expect_as_command("demo", "", REQUEST(.table = "script"));
	expect_as_command("demo-flight", "--origin --comm worker",
			  REQUEST(.table = "script", .flags = TIDEMARK_ORIGIN,
				  .comm = "worker"));
}

TEST(arrow, wall_time)
{
	save_lossy_capture(c);
	run_ok("printf 'tidemark wall-clock 1\\ncounter\\t%" PRIu64
	       "\\t1700000000000000123\\n' >capture/wall-clock",
	       capture_counter(c, 1000));
	expect_as_command("capture", "-F wall_time,tid",
			  REQUEST(.table = "script",
				  .fields = "wall_time,tid"));
	g_assert_nonnull(strstr(last.out, "\n2023-11-14T"));
}

TEST(arrow, report)
{
	link_demos();
	expect_as_command("demo", "", REQUEST(.table = "report"));
	expect_as_command("demo", "--by ip,level --sort mean_latency",
			  REQUEST(.table = "report", .by = "ip,level",
				  .sort = "mean_latency"));
	expect_as_command("demo", "--by cacheline",
			  REQUEST(.table = "report", .by = "cacheline"));
}

TEST(arrow, compare)
{
	link_demos();
	expect_as_command("demo-flight", "", REQUEST(.table = "compare"));
}

TEST(arrow, sched)
{
	link_demos();
	expect_as_command("demo-flight", "", REQUEST(.table = "sched"));
	expect_as_command("demo-flight", "--timeline",
			  REQUEST(.table = "sched",
				  .flags = TIDEMARK_TIMELINE));
}

#define RECORD_ATTR 64
#define MEMBERS 3
#define MEMBER_ID(member) (0x3000 + (member))

/* Cycles and instructions, which are read at each switch. */
static void declare_group(struct capture *c)
{
	for (int i = 0; i < MEMBERS; i++) {
		g_autoptr(GByteArray) body = g_byte_array_new();
		struct perf_event_attr attr = {
			.type = i ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = i ? i - 1 : PERF_COUNT_SW_CONTEXT_SWITCHES,
			.sample_period = !i,
			.sample_type = PERF_SAMPLE_IDENTIFIER |
				       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		};

		put(body, &attr, sizeof(attr));
		put64(body, MEMBER_ID(i));
		perf_put_record(c->records, RECORD_ATTR, 0, body);
	}
}

static void read_group(struct capture *c, uint64_t turn,
		       const struct task *task)
{
	const uint64_t totals[MEMBERS] = { turn, 300 * turn,
					   100 * turn * turn };
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, MEMBER_ID(0));
	put32(body, task->pid);
	put32(body, task->tid);
	put64(body, 1000 * turn);
	put64(body, c->cpu);
	put64(body, MEMBERS);
	for (int i = 0; i < MEMBERS; i++) {
		put64(body, totals[i]);
		put64(body, MEMBER_ID(i));
	}
	perf_put_record(c->records, PERF_RECORD_SAMPLE, 0, body);
}

TEST(arrow, counters)
{
	declare_group(c);
	perf_comm(c, &ann);
	read_group(c, 1, &ann);
	read_group(c, 2, &idle);
	read_group(c, 3, &bob);
	capture_save(c);
	expect_as_command("capture", "", REQUEST(.table = "counters"));
	expect_as_command("capture", "--by process",
			  REQUEST(.table = "counters", .by = "process"));
}

TEST(arrow, columns_need_no_capture)
{
	struct ArrowSchema schema;
	g_autoptr(GArray) batches = take_batches(
		NULL,
		REQUEST(.table = "script", .fields = "tid,ip,comm,wall_time"),
		&schema);
	const char *const types[] = { "l", "L", "u", "tsn:UTC" };

	g_assert_cmpint(batches->len, ==, 0);
	g_assert_cmpint(schema.n_children, ==, G_N_ELEMENTS(types));
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		g_assert_cmpstr(schema.children[i]->format, ==, types[i]);
	schema.release(&schema);
}
