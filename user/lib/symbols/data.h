/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for the memory that a load or store touched. */
#ifndef TMK_SYMBOLS_DATA_H
#define TMK_SYMBOLS_DATA_H

#include "model/row.h"
#include "symbols/images.h"

/* The variable at the row's data address, or else its mapping; or NULL. Thread safe. */
const char *tmk_name_data(struct tmk_images *images, const struct tmk_row *row);

#endif
