/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark report` that are computed from a group's sums. */
#ifndef TMK_FORMAT_MEASURES_H
#define TMK_FORMAT_MEASURES_H

#include "analysis/groups.h"
#include "format/cell.h"

struct tmk_measure {
	const char *name;
	struct tmk_cell (*get)(const struct tmk_group *group,
			       const struct tmk_group *total);
};

/* Scripts rely on these names: add at the end. */
extern const struct tmk_measure tmk_measures[];
extern const size_t tmk_measure_count;

#endif /* TMK_FORMAT_MEASURES_H */
