// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "client.h"

void link_demos(void)
{
	run_ok("ln -s \"$TMK_TOP\"/selftests/lab/demo* .");
}

void save_lossy_capture(struct capture *c)
{
	mark_existing(c, &ann);
	mark_existing(c, &bob);
	mark_start(c, 1000, &ann);
	spe(c, .time = 2000, .pc = USER_PC);
	spe(c, .time = 3000, .pc = USER_PC);
	mark_switch(c, 4000, 4400, &ann, &bob);
	spe(c, .time = 6000, .pc = USER_PC);
	spe(c, .time = 7000, .pc = USER_PC);
	mark_stop(c, 9000, &bob);
	c->cpu = 1;
	mark_start(c, 1000, &idle);
	mark_lost(c, 2000, 8000, 17);
	spe(c, .time = 5000, .pc = USER_PC);
	mark_stop(c, 9000, &idle);
	capture_save(c);
}

struct tidemark_capture *open_ok(const char *path,
				 const struct tidemark_options *options)
{
	struct tidemark_capture *capture;

	if (tidemark_open(path, options, &capture))
		g_error("%s", tidemark_capture_error(capture));
	return capture;
}

struct tidemark_table *query_ok(struct tidemark_capture *capture,
				const struct tidemark_request *request)
{
	struct tidemark_table *table;

	if (tidemark_query(capture, request, &table))
		g_error("%s", tidemark_table_error(table));
	return table;
}

int read_to_end(struct tidemark_table *table, GString *text)
{
	const char *piece;
	size_t size;
	int ret;

	while ((ret = tidemark_read(table, &piece, &size)) > 0)
		if (text)
			g_string_append_len(text, piece, (gssize)size);
	return ret;
}

char *transcript(struct tidemark_capture *capture,
		 const struct tidemark_request *request)
{
	struct tidemark_request as_csv = *request;
	const struct tidemark_summary *summary;
	const struct tidemark_note *note;
	GString *text = g_string_new(NULL);
	struct tidemark_table *table;

	as_csv.format = TIDEMARK_CSV;
	table = query_ok(capture, &as_csv);
	if (read_to_end(table, text))
		g_error("%s", tidemark_table_error(table));
	for (size_t i = 0; (note = tidemark_table_note(table, i)); i++)
		g_string_append_printf(text, "%u %d %" PRIu64 " %s\n",
				       note->kind, note->cpu, note->count,
				       note->text);
	summary = tidemark_table_summary(table);
	g_string_append_printf(text, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
			       summary->exact, summary->ambiguous,
			       summary->unknown);
	tidemark_table_close(table);
	return g_string_free(text, FALSE);
}
