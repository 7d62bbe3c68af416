/* SPDX-License-Identifier: GPL-2.0-only */
/* A table as aligned text. Every row is measured before the first is printed. */
#ifndef TMK_FORMAT_LAYOUT_H
#define TMK_FORMAT_LAYOUT_H

#include "format/table.h"

struct tmk_layout {
	struct tmk_formatter *formatter;
	GStringChunk *titles;
	struct tmk_table_row header;
	struct tmk_measured_column {
		size_t width; /* 0 if it is left out */
		bool is_text;
		struct tmk_cell widest;
	} columns[TMK_MAX_COLUMNS];
};

void tmk_layout_measure(struct tmk_layout *p, const struct tmk_cell *cells);
/* Takes in what @other has measured. */
void tmk_layout_merge(struct tmk_layout *p, const struct tmk_layout *other);

/* Fits the table into @width, unless that is 0, and prints the titles. */
void tmk_layout_begin(struct tmk_layout *p, const struct tmk_table *table,
		      size_t width, GString *to);

void tmk_layout_print(const struct tmk_layout *p, const struct tmk_cell *cells,
		      GString *to);

#endif
