/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns one CPU's scheduling events, whole or not, into slices. */
#ifndef TMK_ATTRIB_SLICES_H
#define TMK_ATTRIB_SLICES_H

#include "attrib/timeline.h"

GArray *tmk_slices_build(const GArray *events, enum tmk_origin origin,
			 const struct tmk_sideband *sideband,
			 struct tmk_tasks *tasks);

#endif /* TMK_ATTRIB_SLICES_H */
