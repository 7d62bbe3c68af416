/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of `tidemark report` that are computed from a group's sums. */
#ifndef TMK_FORMAT_MEASURES_H
#define TMK_FORMAT_MEASURES_H

#include "analysis/groups.h"
#include "format/cell.h"

/* All the rows of one event. */
struct tmk_total {
	u32 has; /* of any of them */
	u32 source;
	u64 sums[TMK_SUMS];
};

struct tmk_measure {
	const char *name;
	/* If this is NULL, it is @sum where the event has @flag, and else empty. */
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

static inline struct tmk_cell tmk_measure(const struct tmk_measure *measure,
					  const struct tmk_group *group,
					  const struct tmk_total *total)
{
	return measure->get ?
		       measure->get(group, total) :
		       tmk_cell_if(!measure->flag || total->has & measure->flag,
				   TMK_CELL_NUMBER, group->sums[measure->sum]);
}

#endif
