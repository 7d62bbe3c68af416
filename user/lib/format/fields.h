/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark script`. */
#ifndef TMK_FORMAT_FIELDS_H
#define TMK_FORMAT_FIELDS_H

#include "format/cell.h"
#include "model/row.h"

struct tmk_field {
	const char *name;
	struct tmk_cell (*get)(const struct tmk_row *row);
};

/* Scripts rely on these names and this order: add at the end. */
extern const struct tmk_field tmk_fields[];
extern const size_t tmk_field_count;

#endif /* TMK_FORMAT_FIELDS_H */
