/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark report` that are computed from a group's sums. */
#ifndef TMK_TABLES_MEASURES_H
#define TMK_TABLES_MEASURES_H

#include "analysis/groups.h"
#include "format/table.h"

/* All the rows of one event. */
struct tmk_total {
	u32 has; /* of any of them */
	u32 source;
	u64 sums[TMK_SUMS];
};

struct tmk_measure {
	const char *name;
	/* A ratio. Without it, the figure is @sum, if the event has @flag. */
	struct tmk_cell (*get)(const struct tmk_group *group,
			       const struct tmk_total *total);
	u32 flag;
	enum tmk_sum sum;
	bool is_last; /* in CSV and JSON it follows all other columns */
};

/* Scripts rely on these names: a new one has @is_last. The last has no name. */
extern const struct tmk_measure tmk_measures[];

/* The best measure of time that the event has. */
enum tmk_sum tmk_weight_of(const struct tmk_total *total);

/* Adds @measure to @row, under @name. */
void tmk_measure_add(struct tmk_table_row *row, const char *name,
		     const struct tmk_measure *measure,
		     const struct tmk_group *group,
		     const struct tmk_total *total);

#endif
