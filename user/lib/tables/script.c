// SPDX-License-Identifier: GPL-2.0-only
/* One row for each event. */
#include "format/arrow.h"
#include "format/frames.h"
#include "tables/fields.h"
#include "tables/tables.h"

#define ROWS_AHEAD 4
#define TEXT_FIELDS \
	"comm,pid,tid,cpu,time_ns,source,confidence,other_tid,ip,symbol,dso"

struct script {
	struct tmk_schema schema;
	const struct tmk_field *fields[TMK_MAX_COLUMNS];
	struct tmk_needs needs;
	struct tmk_field_context context; /* the part of it that threads share */
	GHashTable *visits; /* NULL without stack */
};

struct part {
	const struct script *script;
	struct tmk_field_context context;
	struct tmk_formatter *formatter;
	struct tmk_arrow *arrow; /* NULL for the other formats */
};

static void add_field(struct script *script, const struct tmk_field *field)
{
	if (tmk_schema_find(&script->schema, field->column.name) >= 0)
		return;
	script->fields[script->schema.count] = field;
	tmk_schema_add(&script->schema, field->column.name, field->column.type);
	tmk_needs_add(&script->needs, field->needs);
}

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

static int refuse_field(const char *name, struct tmk_error *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct tmk_field *field = tmk_fields; field->get; field++)
		g_string_append_printf(known, " %s", field->column.name);
	return tmk_fail(err, TMK_EUSAGE,
			"no field is called '%s'; there are:%s", name,
			known->str);
}

static int choose_fields(struct script *script,
			 const struct tidemark_request *request,
			 bool has_several_events, struct tmk_error *err)
{
	const char *usual = has_several_events ? TEXT_FIELDS ",event" :
						 TEXT_FIELDS;
	const char *list = request->fields			    ?:
				   request->format == TIDEMARK_TEXT ? usual :
								      NULL;
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", 0);
	const struct tmk_field *field;

	script->needs.joins_members = true;
	if (request->flags & TIDEMARK_BLOCKS)
		script->needs.grain = TMK_GRAIN_BLOCK;
	for (field = tmk_fields; !list && field->get; field++)
		if (!field->on_request)
			add_field(script, field);
	for (char **name = names; *name; name++) {
		field = find_field(*name);
		if (!field)
			return refuse_field(*name, err);
		add_field(script, field);
	}
	if (!script->schema.count)
		return tmk_fail(err, TMK_EUSAGE, "the list of fields is empty");
	for (field = tmk_origin_fields;
	     request->flags & TIDEMARK_ORIGIN && field->get; field++)
		add_field(script, field);
	return 0;
}

int tmk_script_describe(const struct tidemark_request *request,
			struct tmk_schema *schema, struct tmk_error *err)
{
	struct script script = {};
	int ret = choose_fields(&script, request, false, err);

	*schema = script.schema;
	if (!ret && request->format == TIDEMARK_JSON)
		return tmk_fail(
			err, TMK_EUSAGE,
			"script gives JSON as lines, and not as one array");
	return ret;
}

static void *start(void *data, struct tmk_namer *namer)
{
	const struct script *script = data;
	enum tidemark_format format = script->context.query->request.format;
	struct part *part = g_new0(struct part, 1);

	part->script = script;
	part->context = script->context;
	part->context.event_names = tmk_event_names_create();
	if (script->visits)
		part->context.stacks =
			tmk_stack_texts_create(namer, script->visits);
	part->formatter = tmk_formatter_create(format);
	if (format == TIDEMARK_ARROW)
		part->arrow =
			tmk_arrow_create(&script->schema, part->formatter);
	return part;
}

static void add(void *data, const struct tmk_rows *rows)
{
	struct part *part = data;
	const struct script *script = part->script;
	struct tmk_cell cells[TMK_MAX_COLUMNS];

	/* Stacks and the fields of tracepoints last only as long as their rows. */
	if (script->needs.parts & TMK_ROW_CHAIN)
		tmk_formatter_forget(part->formatter);
	if (part->context.stacks)
		tmk_stack_texts_begin(part->context.stacks, rows);
	tmk_for_each_row(row, rows) {
		/* There are more symbols than the caches hold. */
		if (script->needs.parts & TMK_ROW_LOCATION &&
		    row + ROWS_AHEAD < rows->row + rows->count)
			tmk_formatter_prefetch(part->formatter,
					       row[ROWS_AHEAD].location.symbol);
		if (row->event->has & TMK_IS_ONLY_CYCLES)
			continue;
		for (size_t i = 0; i < script->schema.count; i++)
			cells[i] = script->fields[i]->get(row, &part->context);
		if (part->arrow)
			tmk_arrow_add(part->arrow, cells, rows->bytes);
		else
			tmk_format_row(part->formatter, &script->schema, cells,
				       rows->bytes);
	}
	if (part->arrow && rows->is_end)
		tmk_arrow_flush(part->arrow, rows->bytes);
}

static void finish(void *script, void *data)
{
	struct part *part = data;

	g_clear_pointer(&part->arrow, tmk_arrow_destroy);
	tmk_formatter_destroy(part->formatter);
	g_clear_pointer(&part->context.stacks, tmk_stack_texts_destroy);
	g_hash_table_unref(part->context.event_names);
	g_free(part);
}

int tmk_script_run(struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GString) names = g_string_new(NULL);
	struct script script = { .context.query = query };
	struct tmk_pass pass = {
		.data = &script, .start = start, .add = add, .finish = finish
	};
	int ret = choose_fields(&script, &query->request,
				query->events->len > 1, err);

	pass.needs = script.needs;
	ret = ret ?: tmk_decode_prepare(query, &pass.needs, err);
	if (ret)
		return ret;
	if (tmk_schema_find(&script.schema, "wall_time") >= 0)
		script.context.wall =
			tmk_wall_clock_create(query->session, query->notes);
	if (tmk_schema_find(&script.schema, "stack") >= 0)
		script.visits = tmk_visits_create(query);
	tmk_format_names(query->request.format, &script.schema, names);
	ret = tmk_query_put(query, names, err) ?: tmk_decode(query, &pass, err);
	g_clear_pointer(&script.context.wall, tmk_wall_clock_destroy);
	g_clear_pointer(&script.visits, g_hash_table_unref);
	return ret ?: tmk_decode_explain(query, err);
}
