/* SPDX-License-Identifier: GPL-2.0-only */
/* Spells cells as text, CSV or JSON. For Arrow it only makes text valid UTF-8. */
#ifndef TMK_FORMAT_FORMATTER_H
#define TMK_FORMAT_FORMATTER_H

#include "format/cell.h"
#include "tidemark.h"

/* Names repeat, so it remembers how each is escaped, by its address. */
struct tmk_formatter;

struct tmk_formatter *tmk_formatter_create(enum tidemark_format format);
void tmk_formatter_destroy(struct tmk_formatter *formatter);

/* Call this once a text that it has seen is freed or changed. */
void tmk_formatter_forget(struct tmk_formatter *formatter);

/* A hint that @text is soon to be spelled. */
void tmk_formatter_prefetch(struct tmk_formatter *formatter, const char *text);

/* How many characters tmk_format_cell() would give. */
size_t tmk_cell_width(struct tmk_formatter *formatter, enum tmk_type type,
		      struct tmk_cell cell);

void tmk_format_cell(struct tmk_formatter *formatter, enum tmk_type type,
		     struct tmk_cell cell, GString *to);

/* One line of CSV or JSON; in text, words with no alignment. */
void tmk_format_row(struct tmk_formatter *formatter,
		    const struct tmk_schema *schema,
		    const struct tmk_cell *cells, GString *to);

/* The line of names that CSV and such text begin with. */
void tmk_format_names(enum tidemark_format format,
		      const struct tmk_schema *schema, GString *to);

/* In a fitting unit, as in "1.25 ms". The caller frees it. */
char *tmk_format_duration(u64 ns);

#endif
