/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAB_MARKERS_H
#define LAB_MARKERS_H

#include "tools/clock.h"

/* Copies the marker file at @path to @dir, with its stamps on @clock. */
void markers_restamp(const char *path, const struct clock *clock,
		     const char *dir);

#endif /* LAB_MARKERS_H */
