/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAB_MARKERS_H
#define LAB_MARKERS_H

#include "tools/clock.h"

/* The marker file at @path, as the module would write it under @clock. */
GByteArray *markers_restamp(const char *path, const struct clock *clock);

#endif /* LAB_MARKERS_H */
