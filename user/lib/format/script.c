// SPDX-License-Identifier: GPL-2.0-only
/* One row for each event. */
#include "format/fields.h"
#include "format/frames.h"
#include "format/table.h"
#include "model/wall_clock.h"

#define ROWS_AHEAD 4
#define TEXT_FIELDS \
	"comm,pid,tid,cpu,time_ns,source,confidence,other_tid,ip,symbol,dso"

struct script {
	struct tmk_output output;
	enum tmk_format format;
	bool has_usual_text; /* the user chose neither fields nor format */
	struct tmk_wall_clock *wall; /* NULL without wall_time */
	size_t wall_column;
	size_t count;
	size_t columns; /* the fields, and then the origin */
	const struct tmk_field *fields[TMK_MAX_COLUMNS];
	const char *names[TMK_MAX_COLUMNS];
	GHashTable *visits; /* NULL without stack */
	size_t stack_column;
};

struct part {
	const struct script *script;
	struct tmk_formatter *formatter;
	struct tmk_stack_texts *stacks; /* may be NULL */
};

static void add_field(struct script *script, const struct tmk_field *field)
{
	for (size_t i = 0; i < script->count; i++)
		if (script->fields[i] == field)
			return;
	script->fields[script->count] = field;
	script->names[script->count++] = field->name;
	script->output.wants |= field->wants;
}

static bool find_column(const struct script *script, const char *name,
			size_t *column)
{
	for (*column = 0; *column < script->count; ++*column)
		if (!strcmp(script->names[*column], name))
			return true;
	return false;
}

static void fit_capture(struct script *script)
{
	const struct tmk_recording *recording = &script->output.recording;

	if (script->has_usual_text && recording->events->len > 1)
		add_field(script, tmk_field_named("event"));
	if (find_column(script, "wall_time", &script->wall_column))
		script->wall = tmk_wall_clock_create(recording);
	if (find_column(script, "stack", &script->stack_column))
		script->visits = tmk_visits_create(recording);
}

static struct tmk_cell wall_time_of(const struct script *script,
				    const struct tmk_row *row)
{
	u64 ns = tmk_wall_time(script->wall, row->event);

	return tmk_cell_if(ns, TMK_CELL_DATE, ns);
}

static void script_begin(struct tmk_output *output, GString *bytes)
{
	struct script *script = (struct script *)output;

	fit_capture(script);
	script->columns = script->count;
	if (output->shows_origin) {
		script->names[script->columns++] = "host";
		script->names[script->columns++] = "capture";
	}
	if (script->format == TMK_FORMAT_CSV)
		tmk_print_csv_header(script->names, script->columns, bytes);
	if (script->format != TMK_FORMAT_TEXT)
		return;
	g_string_append_c(bytes, '#');
	for (size_t i = 0; i < script->columns; i++)
		g_string_append_printf(bytes, " %s", script->names[i]);
	g_string_append_c(bytes, '\n');
}

static void *script_create_part(struct tmk_output *output,
				struct tmk_namer *namer)
{
	struct part *part = g_new0(struct part, 1);

	part->script = (struct script *)output;
	part->formatter = tmk_formatter_create(part->script->format);
	if (part->script->visits)
		part->stacks =
			tmk_stack_texts_create(namer, part->script->visits);
	return part;
}

static void script_add(void *data, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	struct part *part = data;
	const struct script *script = part->script;
	struct tmk_cell cells[TMK_MAX_COLUMNS];

	/* A formatter knows a text by its address, and stacks and tracepoints' fields do not last. */
	if (script->output.wants & TMK_WANTS_CHAINS) {
		tmk_formatter_destroy(part->formatter);
		part->formatter = tmk_formatter_create(script->format);
	}
	if (part->stacks)
		tmk_stack_texts_clear(part->stacks);
	cells[script->count] =
		tmk_cell_text(script->output.recording.sideband->host);
	cells[script->count + 1] = tmk_cell_text(script->output.recording.path);

	for (size_t i = 0; i < count; i++) {
		/* There are more symbols than the caches hold. */
		if (script->output.wants & TMK_WANTS_LOCATIONS &&
		    i + ROWS_AHEAD < count)
			tmk_formatter_prefetch(
				part->formatter,
				rows[i + ROWS_AHEAD].location.symbol);
		if (rows[i].event->has & TMK_IS_ONLY_CYCLES)
			continue;
		for (size_t field = 0; field < script->count; field++)
			cells[field] = script->fields[field]->get(&rows[i]);
		if (script->wall)
			cells[script->wall_column] =
				wall_time_of(script, &rows[i]);
		if (part->stacks)
			cells[script->stack_column] = tmk_cell_text(
				tmk_stack_text(part->stacks, &rows[i]));
		tmk_format_row(part->formatter, script->names, cells,
			       script->columns, bytes);
		g_string_append_c(bytes, '\n');
	}
}

static void script_gap(void *data)
{
	const struct part *part = data;

	if (part->stacks)
		tmk_stack_texts_gap(part->stacks);
}

static void script_end_stream(void *data, GString *bytes)
{
	const struct part *part = data;

	if (part->stacks)
		tmk_stack_texts_end_stream(part->stacks);
}

static void script_finish_part(struct tmk_output *output, void *data)
{
	struct part *part = data;

	tmk_formatter_destroy(part->formatter);
	g_clear_pointer(&part->stacks, tmk_stack_texts_destroy);
	g_free(part);
}

static void script_deinit(struct tmk_output *output)
{
	struct script *script = (struct script *)output;

	g_clear_pointer(&script->wall, tmk_wall_clock_destroy);
	g_clear_pointer(&script->visits, g_hash_table_unref);
}

static const struct tmk_output_ops script_ops = {
	.begin = script_begin,
	.create_part = script_create_part,
	.add = script_add,
	.gap = script_gap,
	.end_stream = script_end_stream,
	.finish_part = script_finish_part,
	.deinit = script_deinit,
};

/* perf script has names of its own for some fields. */
static const struct tmk_field *find_field(const char *name)
{
	static const char *const aliases[][2] = {
		{ "sym", "symbol" },
		{ "time", "time_ns" },
		{ "tod", "wall_time" },
		{ "addr", "data_address" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i][0]))
			return tmk_field_named(aliases[i][1]);
	return tmk_field_named(name);
}

static void *refuse_field(const char *name, struct tmk_error *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct tmk_field *field = tmk_fields; field->name; field++)
		g_string_append_printf(known, " %s", field->name);
	tmk_fail(err, EINVAL, "no field is called '%s'; there are:%s", name,
		 known->str);
	return NULL;
}

struct tmk_output *tmk_script_create(enum tmk_format format, const char *fields,
				     struct tmk_error *err)
{
	g_autofree struct script *script = g_new0(struct script, 1);
	g_auto(GStrv) names = NULL;
	const struct tmk_field *field;

	script->output.ops = &script_ops;
	script->output.wants = TMK_WANTS_RECORDS;
	script->format = format;
	script->has_usual_text = !fields && format == TMK_FORMAT_TEXT;
	if (script->has_usual_text)
		fields = TEXT_FIELDS;
	for (field = tmk_fields; !fields && field->name; field++)
		if (!field->on_request)
			add_field(script, field);
	names = g_strsplit(fields ?: "", ",", 0);
	for (char **name = names; *name; name++) {
		field = find_field(*name);
		if (!field)
			return refuse_field(*name, err);
		add_field(script, field);
	}
	if (!script->count) {
		tmk_fail(err, EINVAL, "the list of fields is empty");
		return NULL;
	}
	return (struct tmk_output *)g_steal_pointer(&script);
}
