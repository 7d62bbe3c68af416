/* SPDX-License-Identifier: GPL-2.0-only */
/* What lies behind the handles of tidemark.h. */
#ifndef TMK_API_HANDLES_H
#define TMK_API_HANDLES_H

#include "format/cell.h"
#include "session/query.h"

/* How an open or a query has ended. */
struct tmk_result {
	int status;
	struct tmk_error err;
	GArray *notes; /* NULL while it goes on */
};

struct tidemark_capture {
	atomic_uint references; /* the caller's, and one for each table */
	struct tmk_notes *notes;
	struct tmk_session session;
	struct tmk_result result;
};

struct tidemark_table {
	atomic_uint references; /* the caller's, and the stream's */
	struct tidemark_capture *capture; /* may be NULL */
	int (*run)(struct tmk_query *query, struct tmk_error *err);
	struct tmk_query query;
	struct tmk_schema schema;
	struct tmk_result result;
	struct tidemark_summary summary;

	/* A thread runs the query, as far ahead of the reader as the pipe lets it. */
	pthread_t thread;
	bool has_thread;
	struct tmk_pipe pipe;
	GString *piece; /* the last that was read */

	bool has_stream;
	GBytes *batches; /* of that piece, or NULL */
	size_t offset; /* of the next in those */
};

/* Copies a struct that begins with its size, from a caller of any version. */
int tmk_copy_sized(void *to, size_t size, const void *from, const char *what,
		   struct tmk_error *err);

/* As tidemark_query(), but calls @run at once, to write to @fd. The table has no rows. */
int tmk_table_run(struct tidemark_capture *capture,
		  const struct tidemark_request *request, int fd,
		  int (*run)(struct tmk_query *query, struct tmk_error *err),
		  struct tidemark_table **table);
/* Ends a table with @status, whose message is in its result. Returns that status. */
int tmk_table_conclude(struct tidemark_table *table, int status);

/* Returns 1 with the next piece of the output in the table, or 0 at the end. */
int tmk_table_next(struct tidemark_table *table);

static inline const char *tmk_result_error(const struct tmk_result *result)
{
	return result->notes && result->status ? result->err.message : NULL;
}

static inline const struct tidemark_note *
tmk_result_note(const struct tmk_result *result, size_t index)
{
	return result->notes && index < result->notes->len ?
		       &g_array_index(result->notes, struct tidemark_note,
				      index) :
		       NULL;
}

#endif
