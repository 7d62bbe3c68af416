/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of counts. Its summary counts the differences that the filters pass. */
#ifndef TMK_COUNTERS_COUNTERS_H
#define TMK_COUNTERS_COUNTERS_H

#include "tables/tables.h"

TMK_DECLARE_TABLE(counters);

#endif
