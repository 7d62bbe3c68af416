// SPDX-License-Identifier: GPL-2.0-only
#include "format/arrow.h"

#include <stdatomic.h>

#include "util/bytes.h"

#define BATCH_ROWS 32768
/* A batch ends early at this size of one column's text, far below Arrow's 2 GiB. */
#define BATCH_TEXT (16 << 20)
/* Validity, values or offsets, and text. */
#define BUFFERS 3

struct column {
	u8 valid[BATCH_ROWS / 8];
	union {
		u64 numbers[BATCH_ROWS];
		double ratios[BATCH_ROWS];
		s32 offsets[BATCH_ROWS + 1];
	};
	u64 nulls;
	GString *text;
};

struct tmk_arrow {
	const struct tmk_schema *schema;
	struct tmk_formatter *formatter;
	size_t rows;
	struct column columns[];
};

struct tmk_arrow *tmk_arrow_create(const struct tmk_schema *schema,
				   struct tmk_formatter *formatter)
{
	struct tmk_arrow *arrow = g_malloc0(
		sizeof(*arrow) + schema->count * sizeof(struct column));

	arrow->schema = schema;
	arrow->formatter = formatter;
	for (size_t i = 0; i < schema->count; i++)
		arrow->columns[i].text = g_string_new(NULL);
	return arrow;
}

void tmk_arrow_destroy(struct tmk_arrow *arrow)
{
	for (size_t i = 0; i < arrow->schema->count; i++)
		g_string_free(arrow->columns[i].text, TRUE);
	g_free(arrow);
}

void tmk_arrow_add(struct tmk_arrow *arrow, const struct tmk_cell *cells,
		   GString *to)
{
	size_t row = arrow->rows++;
	bool is_full = arrow->rows == BATCH_ROWS;

	for (size_t i = 0; i < arrow->schema->count; i++) {
		enum tmk_type type = arrow->schema->columns[i].type;
		struct column *column = &arrow->columns[i];
		struct tmk_cell cell = cells[i];

		column->valid[row / 8] |= cell.is_set << row % 8;
		column->nulls += !cell.is_set;
		if (type == TMK_RATIO) {
			column->ratios[row] =
				(double)cell.number /
				(cell.is_whole ? 1 : TMK_RATIO_ONE);
		} else if (type == TMK_TEXT) {
			if (cell.is_set)
				tmk_format_cell(arrow->formatter, type, cell,
						column->text);
			column->offsets[row + 1] = (s32)column->text->len;
			is_full |= column->text->len > BATCH_TEXT;
		} else {
			column->numbers[row] = cell.is_set ? cell.number : 0;
		}
	}
	if (is_full)
		tmk_arrow_flush(arrow, to);
}

/* Its size, then its bytes up to a whole word. */
static void pack(GString *to, const void *bytes, u64 size)
{
	g_string_append_len(to, (char *)&size, sizeof(size));
	g_string_append_len(to, bytes, (gssize)size);
	tmk_put_zeros(to, -size % sizeof(u64));
}

void tmk_arrow_flush(struct tmk_arrow *arrow, GString *to)
{
	u64 rows = arrow->rows;

	for (size_t i = 0; rows && i < arrow->schema->count; i++) {
		struct column *column = &arrow->columns[i];

		pack(to, (u64[]){ rows, column->nulls }, 2 * sizeof(u64));
		pack(to, column->valid, (rows + 7) / 8);
		pack(to, column->numbers,
		     arrow->schema->columns[i].type == TMK_TEXT ?
			     (rows + 1) * sizeof(s32) :
			     rows * sizeof(u64));
		pack(to, column->text->str, column->text->len);
		memset(column->valid, 0, (rows + 7) / 8);
		column->nulls = 0;
		g_string_truncate(column->text, 0);
	}
	arrow->rows = 0;
}

/* A child points only to constants, so it may outlive its parent. */
static void release_schema(struct ArrowSchema *schema)
{
	g_free(schema->private_data);
	schema->release = NULL;
}

void tmk_arrow_export_schema(const struct tmk_schema *schema,
			     struct ArrowSchema *out)
{
	static const char *const formats[] = {
		[TMK_NUMBER] = "l",   [TMK_HEX] = "L",
		[TMK_RATIO] = "g",    [TMK_TEXT] = "u",
		[TMK_DURATION] = "l", [TMK_DATE] = "tsn:UTC",
	};
	struct {
		struct ArrowSchema *list[TMK_MAX_COLUMNS];
		struct ArrowSchema all[TMK_MAX_COLUMNS];
	} *children = g_malloc(sizeof(*children));

	for (size_t i = 0; i < schema->count; i++) {
		children->list[i] = &children->all[i];
		children->all[i] = (struct ArrowSchema){
			.format = formats[schema->columns[i].type],
			.name = schema->columns[i].name,
			.flags = ARROW_FLAG_NULLABLE,
			.release = release_schema,
		};
	}
	*out = (struct ArrowSchema){ .format = "+s",
				     .name = "",
				     .n_children = (s64)schema->count,
				     .children = children->list,
				     .release = release_schema,
				     .private_data = children };
}

/* A reader may move a column out of its batch, so each holds a reference. */
struct batch {
	atomic_size_t references;
	GBytes *bytes;
	const void *no_nulls;
	struct ArrowArray *list[TMK_MAX_COLUMNS];
	struct ArrowArray columns[TMK_MAX_COLUMNS];
	const void *buffers[TMK_MAX_COLUMNS][BUFFERS];
};

static void release_array(struct ArrowArray *array)
{
	struct batch *batch = array->private_data;
	size_t released = 1;

	for (s64 i = 0; i < array->n_children; i++) {
		released += !!array->children[i]->release;
		array->children[i]->release = NULL;
	}
	array->release = NULL;
	if (atomic_fetch_sub(&batch->references, released) != released)
		return;
	g_bytes_unref(batch->bytes);
	g_free(batch);
}

static const void *unpack(GBytes *bytes, size_t *offset)
{
	const u8 *at = (const u8 *)g_bytes_get_data(bytes, NULL) + *offset;
	u64 size = tmk_key_at(at, 0);

	*offset += sizeof(size) + size + -size % sizeof(u64);
	return at + sizeof(size);
}

static bool fits_int64(const struct ArrowArray *column)
{
	const u64 *numbers = column->buffers[1];
	u64 bits = 0;

	for (s64 i = 0; i < column->length; i++)
		bits |= numbers[i];
	return bits <= INT64_MAX;
}

int tmk_arrow_export(const struct tmk_schema *schema, GBytes *bytes,
		     size_t *offset, struct ArrowArray *out,
		     struct tmk_error *err)
{
	struct batch *batch = g_new0(struct batch, 1);
	int ret = 0;

	batch->references = 1 + schema->count;
	batch->bytes = g_bytes_ref(bytes);
	for (size_t i = 0; i < schema->count; i++) {
		enum tmk_type type = schema->columns[i].type;
		const s64 *counts = unpack(bytes, offset);

		for (int j = 0; j < BUFFERS; j++)
			batch->buffers[i][j] = unpack(bytes, offset);
		batch->list[i] = &batch->columns[i];
		batch->columns[i] = (struct ArrowArray){
			.length = counts[0],
			.null_count = counts[1],
			.n_buffers = BUFFERS - (type != TMK_TEXT),
			.buffers = batch->buffers[i],
			.release = release_array,
			.private_data = batch,
		};
		if (type != TMK_TEXT && type != TMK_HEX &&
		    !fits_int64(batch->list[i]))
			ret = tmk_fail(err, EOVERFLOW,
				       "a value of %s is too large for int64",
				       schema->columns[i].name);
	}
	*out = (struct ArrowArray){ .length = batch->columns->length,
				    .n_buffers = 1,
				    .buffers = &batch->no_nulls,
				    .n_children = (s64)schema->count,
				    .children = batch->list,
				    .release = release_array,
				    .private_data = batch };
	if (ret)
		release_array(out);
	return ret;
}
