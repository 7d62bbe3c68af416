// SPDX-License-Identifier: GPL-2.0-only
/* Reading a table, and its end. */
#include "api/handles.h"

int tmk_table_conclude(struct tidemark_table *table, int status)
{
	struct tmk_result *result = &table->result;
	const u64 *rows = table->query.tally.rows;

	table->summary = (struct tidemark_summary){ rows[TMK_EXACT],
						    rows[TMK_AMBIGUOUS],
						    rows[TMK_UNKNOWN] };
	result->status = tmk_query_check(&table->query, &result->err) ?: status;
	result->notes = tmk_notes_list(table->query.notes);
	return result->status;
}

static void *run(void *data)
{
	struct tidemark_table *table = data;

	tmk_notes_expect_threads(table->query.notes, true);
	table->result.status = table->run(&table->query, &table->result.err);
	tmk_pipe_end(&table->pipe);
	return NULL;
}

/* Returns false if the table has ended. */
static bool start(struct tidemark_table *table)
{
	if (table->has_thread || table->result.notes)
		return table->has_thread;
	errno = pthread_create(&table->thread, NULL, run, table);
	table->has_thread = !errno;
	if (errno)
		tmk_table_conclude(table, tmk_fail_errno(&table->result.err,
							 "starting a thread"));
	return table->has_thread;
}

int tmk_table_next(struct tidemark_table *table)
{
	if (!start(table))
		return table->result.status;
	tmk_pipe_take(&table->pipe, table->piece);
	if (table->piece->len)
		return 1;
	pthread_join(table->thread, NULL);
	table->has_thread = false;
	return tmk_table_conclude(table, table->result.status);
}

int tidemark_read(struct tidemark_table *table, const char **text, size_t *size)
{
	int ret;

	if (table->query.request.format == TIDEMARK_ARROW)
		return -TMK_EUSAGE;
	ret = tmk_table_next(table);
	*text = table->piece->str;
	*size = table->piece->len;
	return ret;
}

int tidemark_wait(struct tidemark_table *table, int timeout_ms)
{
	return table->batches || !start(table) ||
	       tmk_pipe_wait(&table->pipe, timeout_ms);
}

void tidemark_cancel(struct tidemark_table *table)
{
	tmk_pipe_cancel(&table->pipe);
}

void tidemark_table_close(struct tidemark_table *table)
{
	if (!table || --table->references)
		return;
	tidemark_cancel(table);
	if (table->has_thread)
		pthread_join(table->thread, NULL);
	tmk_query_deinit(&table->query);
	tmk_pipe_deinit(&table->pipe);
	g_string_free(table->piece, TRUE);
	g_bytes_unref(table->batches);
	g_clear_pointer(&table->result.notes, g_array_unref);
	tidemark_close(table->capture);
	g_free(table);
}

const char *tidemark_table_error(const struct tidemark_table *table)
{
	return tmk_result_error(&table->result);
}

const struct tidemark_note *
tidemark_table_note(const struct tidemark_table *table, size_t index)
{
	return tmk_result_note(&table->result, index);
}

const struct tidemark_summary *
tidemark_table_summary(const struct tidemark_table *table)
{
	return table->result.notes ? &table->summary : NULL;
}
