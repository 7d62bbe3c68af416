/* SPDX-License-Identifier: GPL-2.0-only */
/* One value, as each format spells it. */
#ifndef TMK_FORMAT_CELL_H
#define TMK_FORMAT_CELL_H

#include "format/output.h"

enum tmk_cell_kind {
	TMK_CELL_EMPTY,
	TMK_CELL_NUMBER,
	TMK_CELL_HEX,
	TMK_CELL_RATIO, /* a number of ten-thousandths */
	TMK_CELL_TEXT,
	TMK_CELL_DURATION, /* nanoseconds, which text gives in a fitting unit */
	TMK_CELL_DATE, /* nanoseconds since 1970 */
};

struct tmk_cell {
	enum tmk_cell_kind kind;
	union {
		u64 number;
		const char *text; /* must stay as it is while a formatter lives */
	};
};

static inline struct tmk_cell tmk_cell_if(u64 present, enum tmk_cell_kind kind,
					  u64 number)
{
	return (struct tmk_cell){ .kind = present ? kind : TMK_CELL_EMPTY,
				  .number = number };
}

static inline struct tmk_cell tmk_cell_number(u64 number)
{
	return tmk_cell_if(true, TMK_CELL_NUMBER, number);
}

static inline struct tmk_cell tmk_cell_id(u32 id)
{
	return tmk_cell_if(id != TMK_NO_ID, TMK_CELL_NUMBER, id);
}

static inline struct tmk_cell tmk_cell_ratio(u64 factor, u64 part, u64 whole)
{
	__uint128_t scaled = (__uint128_t)part * factor * 10000;

	return tmk_cell_if(whole, TMK_CELL_RATIO,
			   whole ? (scaled + whole / 2) / whole : 0);
}

static inline struct tmk_cell tmk_cell_text(const char *text)
{
	return (struct tmk_cell){ .kind = text ? TMK_CELL_TEXT : TMK_CELL_EMPTY,
				  .text = text };
}

/* Remembers how each name is escaped, since names repeat. */
struct tmk_formatter;

struct tmk_formatter *tmk_formatter_create(enum tmk_format format);
void tmk_formatter_destroy(struct tmk_formatter *formatter);

/* A hint that @text is soon to be spelled. */
void tmk_formatter_prefetch(struct tmk_formatter *formatter, const char *text);

/* How many characters tmk_format_cell() would give. */
size_t tmk_cell_width(struct tmk_formatter *formatter, struct tmk_cell cell);

void tmk_format_cell(struct tmk_formatter *formatter, struct tmk_cell cell,
		     GString *to);

/* One line of CSV or JSON, without its end; in text, words with no alignment. */
void tmk_format_row(struct tmk_formatter *formatter, const char *const *names,
		    const struct tmk_cell *cells, size_t count, GString *to);

#endif /* TMK_FORMAT_CELL_H */
