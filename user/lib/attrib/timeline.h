/* SPDX-License-Identifier: GPL-2.0-only */
/* Who ran when on each CPU, according to one kind of evidence. */
#ifndef TMK_ATTRIB_TIMELINE_H
#define TMK_ATTRIB_TIMELINE_H

#include "attrib/tasks.h"

/* The kernel and TIME_CONV may round one counter value this far apart. */
#define TMK_ROUNDING 2

/* No stamp was taken on that side: the time is only the nearest other one. */
#define TMK_SLICE_OPEN_BEGIN BIT(0)
#define TMK_SLICE_OPEN_END BIT(1)
/* An NMI, a stall or a foreign probe came between the stamps. */
#define TMK_SLICE_DISTURBED BIT(2)
/* The slice begins with no switch: evidence starts or ends, or a tid changes. */
#define TMK_SLICE_NO_SWITCH BIT(3)
/* Nothing of it is in the trace. */
#define TMK_SLICE_UNTRACED BIT(4)
/* The same, if the capture's list of traced tasks is whole. */
#define TMK_SLICE_UNLISTED BIT(5)

/*
 * One task's turn. The switch to it lies in the bracket from @begin to @end,
 * and it lasts into the bracket of the next slice. Both times only grow.
 */
struct tmk_slice {
	u64 begin;
	u64 end;
	const struct tmk_task *task; /* NULL if it is not known */
	u32 flags;
};

struct tmk_timeline {
	enum tmk_origin origin;
	/* By CPU, or NULL. The first slice begins at 0; the last is a sentinel. */
	GPtrArray *cpus;
	/* A stamp is less than this much before the moment when it was taken. */
	u64 tick;
};

/* Consumes the scheduling events that @sideband has from @origin. */
void tmk_timeline_init(struct tmk_timeline *timeline, enum tmk_origin origin,
		       struct tmk_sideband *sideband, struct tmk_tasks *tasks);
void tmk_timeline_deinit(struct tmk_timeline *timeline);

static inline const GArray *tmk_timeline_of(const struct tmk_timeline *timeline,
					    int cpu)
{
	return (u32)cpu < timeline->cpus->len ? timeline->cpus->pdata[cpu] :
						NULL;
}

#endif /* TMK_ATTRIB_TIMELINE_H */
