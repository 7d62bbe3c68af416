/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark script`. */
#ifndef TMK_OUTPUT_FIELDS_H
#define TMK_OUTPUT_FIELDS_H

#include "output/cell.h"

struct tmk_field {
	const char *name;
	struct tmk_cell (*get)(const struct tmk_event *event);
};

/* Scripts rely on these names and this order: add at the end. */
extern const struct tmk_field tmk_fields[];
extern const size_t tmk_field_count;

#endif /* TMK_OUTPUT_FIELDS_H */
