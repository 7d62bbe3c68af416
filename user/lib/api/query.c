// SPDX-License-Identifier: GPL-2.0-only
/* From a request to a table. */
#include "api/handles.h"
#include "counters/counters.h"
#include "tables/tables.h"
#include "why/table.h"

#define MAX_WIDTH 10000

/* Beside the flags, a bit for each member that only some tables take. */
#define FIELDS BIT(61)
#define BY BIT(62)
#define SORT BIT(63)

static const struct kind {
	const char *name;
	u64 required; /* flags that choose it among those of its name */
	u64 allowed;
	int (*describe)(const struct tidemark_request *request,
			struct tmk_schema *schema, struct tmk_error *err);
	int (*run)(struct tmk_query *query, struct tmk_error *err);
} kinds[] = {
	{ "script", 0, FIELDS | TIDEMARK_BLOCKS | TIDEMARK_ORIGIN,
	  tmk_script_describe, tmk_script_run },
	{ "report", 0,
	  BY | SORT | TIDEMARK_CHILDREN | TIDEMARK_LOAD_LATENCY |
		  TIDEMARK_ORIGIN,
	  tmk_report_describe, tmk_report_run },
	{ "compare", 0, 0, tmk_compare_describe, tmk_compare_run },
	{ "sched", TIDEMARK_TIMELINE, 0, tmk_story_describe, tmk_story_run },
	{ "sched", 0, BY | SORT | TIDEMARK_ORIGIN, tmk_sched_describe,
	  tmk_sched_run },
	{ "why", 0, TIDEMARK_TIMELINE | TIDEMARK_ORIGIN, tmk_why_describe,
	  tmk_why_run },
	{ "counters", 0, BY | TIDEMARK_COMMAND, tmk_counters_describe,
	  tmk_counters_run },
};

static const struct kind *find_kind(const struct tidemark_request *request)
{
	for (const struct kind *k = kinds; k < kinds + ARRAY_SIZE(kinds); k++)
		if (!g_strcmp0(k->name, request->table) &&
		    !(k->required & ~request->flags))
			return k;
	return NULL;
}

static int describe(struct tidemark_table *table, struct tmk_error *err)
{
	const struct tidemark_request *request = &table->query.request;
	const struct kind *kind = find_kind(request);
	u64 asked = request->flags | (request->fields ? FIELDS : 0) |
		    (request->by ? BY : 0) |
		    (request->sort || request->percent_limit ? SORT : 0);

	if (!kind)
		return tmk_fail(err, TMK_EUSAGE, "no table is called '%s'",
				request->table ?: "");
	if (asked & ~(kind->allowed | kind->required | TIDEMARK_EXACT_ONLY) ||
	    request->flags & (FIELDS | BY | SORT))
		return tmk_fail(
			err, TMK_EUSAGE,
			"the request has an option that %s does not take",
			kind->name);
	if (request->format == TIDEMARK_HTML && kind->run != tmk_why_run)
		return tmk_fail(err, TMK_EUSAGE,
				"only why has the format html");
	if (request->format > TIDEMARK_HTML)
		return tmk_fail(err, TMK_EUSAGE, "there is no format %u",
				request->format);
	if (request->width > MAX_WIDTH)
		return tmk_fail(err, TMK_EUSAGE, "--width takes 0 to %d",
				MAX_WIDTH);
	table->run = kind->run;
	return kind->describe(request, &table->schema, err);
}

static int create(struct tidemark_capture *capture,
		  const struct tidemark_request *given, int fd,
		  struct tidemark_table **out)
{
	struct tidemark_table *table = g_new0(struct tidemark_table, 1);
	bool is_open = capture && !capture->result.status;
	struct tidemark_request request;
	struct tmk_error *err = &table->result.err;
	int bad = tmk_copy_sized(&request, sizeof(request), given, "request",
				 err);
	int ret = tmk_query_init(&table->query,
				 is_open && !bad ? &capture->session : NULL,
				 &request, err);

	table->references = 1;
	table->capture = capture;
	table->piece = g_string_new(NULL);
	tmk_pipe_init(&table->pipe);
	table->query.fd = fd;
	table->query.pipe = fd < 0 ? &table->pipe : NULL;
	*out = table;
	if (capture)
		capture->references++;
	if (capture && !is_open) {
		tmk_notes_destroy(table->query.notes);
		table->query.notes = tmk_notes_fork(capture->notes);
		*err = capture->result.err;
		ret = capture->result.status;
	}
	return bad || ret ? tmk_table_conclude(table, bad ?: ret) : 0;
}

int tidemark_query(struct tidemark_capture *capture,
		   const struct tidemark_request *request,
		   struct tidemark_table **table)
{
	int ret = create(capture, request, -1, table);

	if (ret)
		return ret;
	ret = describe(*table, &(*table)->result.err);
	return ret || !capture ? tmk_table_conclude(*table, ret) : 0;
}

int tmk_table_run(struct tidemark_capture *capture,
		  const struct tidemark_request *request, int fd,
		  int (*run)(struct tmk_query *query, struct tmk_error *err),
		  struct tidemark_table **table)
{
	int ret = create(capture, request, fd, table);

	if (ret)
		return ret;
	ret = run(&(*table)->query, &(*table)->result.err);
	return tmk_table_conclude(*table, ret);
}
