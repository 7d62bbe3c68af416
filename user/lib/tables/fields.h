/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark script`. Some of them are keys of `report` too. */
#ifndef TMK_TABLES_FIELDS_H
#define TMK_TABLES_FIELDS_H

#include "format/cell.h"
#include "format/frames.h"
#include "session/wall_clock.h"
#include "tables/words.h"

/* What some fields need besides the row. Each thread has its own. */
struct tmk_field_context {
	const struct tmk_query *query;
	struct tmk_wall_clock *wall;
	struct tmk_stack_texts *stacks;
	GHashTable *event_names;
};

struct tmk_field {
	struct tmk_column column;
	/* The keys of report need no @context. */
	struct tmk_cell (*get)(const struct tmk_row *row,
			       const struct tmk_field_context *context);
	struct tmk_needs needs;
	bool on_request; /* it is printed only when it is named */
};

/* Scripts rely on these names and this order: add at the end. The last is empty. */
extern const struct tmk_field tmk_fields[];
/* Those that --origin adds. */
extern const struct tmk_field tmk_origin_fields[];

/* NULL if there is none. */
const struct tmk_field *tmk_field_named(const char *name);

#endif
