// SPDX-License-Identifier: GPL-2.0-only
/* Arrow's C stream interface. Its functions return a positive errno. */
#include "api/handles.h"
#include "format/arrow.h"

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
	const struct tidemark_table *table = stream->private_data;

	tmk_arrow_export_schema(&table->schema, out);
	return 0;
}

/* The reader has met an error of its own, and ends the decode with it. */
static int abandon(struct tidemark_table *table, const struct tmk_error *err)
{
	tidemark_cancel(table);
	tmk_table_next(table);
	table->result.err = *err;
	table->result.status = -err->code;
	return err->code;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
	struct tidemark_table *table = stream->private_data;
	struct tmk_error err;
	int ret;

	out->release = NULL;
	if (table->pipe.is_cancelled)
		g_clear_pointer(&table->batches, g_bytes_unref);
	if (!table->batches) {
		ret = tmk_table_next(table);
		if (ret <= 0)
			return -ret;
		table->batches = g_string_free_to_bytes(table->piece);
		table->piece = g_string_new(NULL);
		table->offset = 0;
	}
	ret = tmk_arrow_export(&table->schema, table->batches, &table->offset,
			       out, &err);
	if (table->offset == g_bytes_get_size(table->batches))
		g_clear_pointer(&table->batches, g_bytes_unref);
	return ret ? abandon(table, &err) : 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	return tidemark_table_error(stream->private_data);
}

static void release(struct ArrowArrayStream *stream)
{
	stream->release = NULL;
	tidemark_table_close(stream->private_data);
}

int tidemark_stream(struct tidemark_table *table,
		    struct ArrowArrayStream *stream)
{
	if (tidemark_table_error(table))
		return table->result.status;
	if (table->has_stream || table->query.request.format != TIDEMARK_ARROW)
		return -TMK_EUSAGE;
	table->has_stream = true;
	table->references++;
	*stream = (struct ArrowArrayStream){ get_schema, get_next,
					     get_last_error, release, table };
	return 0;
}
