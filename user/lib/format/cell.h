/* SPDX-License-Identifier: GPL-2.0-only */
/* Typed columns and their values. The type says how each format spells a value. */
#ifndef TMK_FORMAT_CELL_H
#define TMK_FORMAT_CELL_H

#include "model/event.h"

#define TMK_MAX_COLUMNS 64
#define TMK_RATIO_ONE 10000

enum tmk_type {
	TMK_NUMBER,
	TMK_HEX,
	TMK_RATIO, /* in units of 1 / TMK_RATIO_ONE */
	TMK_TEXT,
	TMK_DURATION, /* nanoseconds, which text gives in a fitting unit */
	TMK_DATE, /* nanoseconds since 1970 */
};

struct tmk_column {
	const char *name;
	enum tmk_type type;
};

struct tmk_schema {
	size_t count;
	struct tmk_column columns[TMK_MAX_COLUMNS];
};

struct tmk_cell {
	union {
		u64 number;
		const char *text;
	};
	/* With bools, a cell would have padding, and be slow to copy. */
	u32 is_set;
	u32 is_whole; /* a ratio that is given in units of one, and has no decimals */
};

static inline void tmk_schema_add(struct tmk_schema *schema, const char *name,
				  enum tmk_type type)
{
	schema->columns[schema->count++] = (struct tmk_column){ name, type };
}

/* Returns -1 if there is no such column. */
static inline int tmk_schema_find(const struct tmk_schema *schema,
				  const char *name)
{
	int index = (int)schema->count;

	while (index-- && strcmp(schema->columns[index].name, name) != 0)
		continue;
	return index;
}

static inline struct tmk_cell tmk_cell_if(bool is_set, u64 number)
{
	return (struct tmk_cell){ .number = number, .is_set = is_set };
}

static inline struct tmk_cell tmk_cell_number(u64 number)
{
	return tmk_cell_if(true, number);
}

static inline struct tmk_cell tmk_cell_id(u32 id)
{
	return tmk_cell_if(id != TMK_NO_ID, id);
}

static inline struct tmk_cell tmk_cell_ratio(u64 factor, u64 part, u64 whole)
{
	__uint128_t scaled = (__uint128_t)part * factor * TMK_RATIO_ONE;

	return tmk_cell_if(whole, whole ? (scaled + whole / 2) / whole : 0);
}

static inline struct tmk_cell tmk_cell_text(const char *text)
{
	return (struct tmk_cell){ .text = text, .is_set = !!text };
}

#endif
