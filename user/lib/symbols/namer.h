/* SPDX-License-Identifier: GPL-2.0-only */
/* The struct tmk_namer of one thread. */
#ifndef TMK_SYMBOLS_NAMER_H
#define TMK_SYMBOLS_NAMER_H

#include "model/namer.h"
#include "symbols/locator.h"

struct tmk_namer *tmk_namer_create(struct tmk_images *images,
				   struct tmk_locator *locator);
void tmk_namer_destroy(struct tmk_namer *namer);

#endif
