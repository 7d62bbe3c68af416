/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows as Arrow batches. A batch is packed into bytes, so that it reaches the reader
 * as text does, and the reader's arrays point into those bytes.
 */
#ifndef TMK_FORMAT_ARROW_H
#define TMK_FORMAT_ARROW_H

#include "format/formatter.h"
#include "util/error.h"

struct tmk_arrow;

struct tmk_arrow *tmk_arrow_create(const struct tmk_schema *schema,
				   struct tmk_formatter *formatter);
void tmk_arrow_destroy(struct tmk_arrow *arrow);

/* Packs a batch into @to once that is full. */
void tmk_arrow_add(struct tmk_arrow *arrow, const struct tmk_cell *cells,
		   GString *to);
/* Packs the rows that are left, if any. */
void tmk_arrow_flush(struct tmk_arrow *arrow, GString *to);

void tmk_arrow_export_schema(const struct tmk_schema *schema,
			     struct ArrowSchema *out);

/* Unpacks the batch at *@offset, and moves that on. @out holds a reference to @bytes. */
int tmk_arrow_export(const struct tmk_schema *schema, GBytes *bytes,
		     size_t *offset, struct ArrowArray *out,
		     struct tmk_error *err);

#endif
