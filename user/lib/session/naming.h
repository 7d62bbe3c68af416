/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives rows the names that a pass needs. Each thread has its own. */
#ifndef TMK_SESSION_NAMING_H
#define TMK_SESSION_NAMING_H

#include "arch/spe_memory.h"
#include "symbols/namer.h"

struct tmk_naming {
	u32 parts; /* TMK_ROW_* */
	struct tmk_images *images;
	const struct tmk_spe_cores *cores;
	struct tmk_locator *locator;
	struct tmk_namer *namer;
};

void tmk_name_rows(const struct tmk_naming *naming, struct tmk_row *rows,
		   size_t count);

/* Calls @fn with a named row for each instruction of @block. They share its cycles evenly. */
void tmk_split_block(const struct tmk_naming *naming,
		     const struct tmk_row *block,
		     void (*fn)(void *data, const struct tmk_row *row),
		     void *data);

#endif
