/* SPDX-License-Identifier: GPL-2.0-only */
/* One pass over the rows of a query, on several threads. */
#ifndef TMK_SESSION_DECODE_H
#define TMK_SESSION_DECODE_H

#include "session/query.h"
#include "symbols/namer.h"

/* The optional parts of a row. Each costs time. */
#define TMK_ROW_LOCATION BIT(0)
#define TMK_ROW_LINE BIT(1)
#define TMK_ROW_DATA BIT(2)
#define TMK_ROW_MEMORY BIT(3)
#define TMK_ROW_HANDLER BIT(4)
#define TMK_ROW_METHODS BIT(5)
#define TMK_ROW_CHAIN BIT(6)
#define TMK_ROW_TRACEPOINT BIT(7) /* the text of its fields */

/* Where a row of PT or ETM ends. Each includes the ends of the one before. */
enum tmk_grain {
	/* With these two, a row may be the sum of many, and rows are in no order. */
	TMK_GRAIN_TASK_SUMS = -2,
	TMK_GRAIN_FUNCTION_SUMS,
	TMK_GRAIN_FUNCTION,
	TMK_GRAIN_CALL, /* at each call, return or indirect jump */
	TMK_GRAIN_INLINED, /* at each branch where functions may have been inlined */
	TMK_GRAIN_BLOCK,
	TMK_GRAIN_INSTRUCTION,
};

enum tmk_order {
	TMK_ORDER_ANY,
	TMK_ORDER_BY_CPU, /* one thread sees all rows of a CPU */
	TMK_ORDER_ALL, /* one thread sees all rows */
};

struct tmk_needs {
	u32 parts;
	enum tmk_grain grain;
	enum tmk_order order;
	bool joins_members; /* a group read is one row, not one for each member */
	bool sums_samples; /* one row may be a task's SPE records, in any mode */
	bool maps; /* the query's images must have all mappings */
};

/* clang-format off */
#define TMK_NEEDS_STACKS \
	{ .parts = TMK_ROW_LOCATION | TMK_ROW_CHAIN, .grain = TMK_GRAIN_CALL, \
	  .order = TMK_ORDER_BY_CPU }
/* clang-format on */

static inline void tmk_needs_add(struct tmk_needs *to, struct tmk_needs more)
{
	to->parts |= more.parts;
	to->grain = MAX(to->grain, more.grain);
	to->order = MAX(to->order, more.order);
}

/* Rows in the order of their events. They last until the next ones come. */
struct tmk_rows {
	const struct tmk_row *row;
	size_t count;
	bool after_gap; /* they do not go on from those before */
	/* The end of a CPU if the order is by CPU, and else of a chunk. It has no rows. */
	bool is_end;
	GString *bytes; /* what is appended joins the result, in the same order */
};

#define tmk_for_each_row(pos, rows)                     \
	for (const struct tmk_row *(pos) = (rows)->row; \
	     (pos) < (rows)->row + (rows)->count; (pos)++)

/*
 * Each thread starts a part of its own, and adds rows to it. The parts are finished
 * one by one, once all threads have ended. Without start(), the part is @data.
 */
struct tmk_pass {
	struct tmk_needs needs;
	bool is_preview; /* another pass follows, so nothing is noted or counted */
	void *data;
	void *(*start)(void *data, struct tmk_namer *namer);
	void (*add)(void *part, const struct tmk_rows *rows);
	void (*finish)(void *data, void *part);
};

/* Reads the kernel's symbols, and plans the work. A pass does so if need be. */
int tmk_decode_prepare(struct tmk_query *query, const struct tmk_needs *needs,
		       struct tmk_error *err);

int tmk_decode(struct tmk_query *query, const struct tmk_pass *pass,
	       struct tmk_error *err);

/* Notes what the rows lack, and what the filters left out. */
int tmk_decode_explain(struct tmk_query *query, struct tmk_error *err);

#endif
