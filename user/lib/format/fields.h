/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark script`. Some of them are keys of `report` too. */
#ifndef TMK_FORMAT_FIELDS_H
#define TMK_FORMAT_FIELDS_H

#include "format/cell.h"

struct tmk_field {
	const char *name;
	struct tmk_cell (*get)(const struct tmk_row *row);
	u32 wants; /* TMK_WANTS_* */
	bool on_request; /* it is printed only when it is named */
	enum tmk_cell_kind kind; /* of a key */
};

/* Scripts rely on these names and this order: add at the end. The last has no name. */
extern const struct tmk_field tmk_fields[];

/* NULL if there is none. */
const struct tmk_field *tmk_field_named(const char *name);

#endif
