/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_WHY_TABLE_H
#define TMK_WHY_TABLE_H

#include "tables/tables.h"

TMK_DECLARE_TABLE(why);

#endif
