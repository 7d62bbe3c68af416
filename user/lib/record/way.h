/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses where a recording's switches come from. */
#ifndef TMK_RECORD_WAY_H
#define TMK_RECORD_WAY_H

#include "record/recorder.h"

/* As --markers has it. */
const char *tmk_way_name(enum tmk_way way);

/* Returns false if no way has @name. */
bool tmk_way_parse(const char *name, enum tmk_way *way);

/*
 * Starts the way that @options name, or else the best that works, and says which.
 * That goes into @options. With perf's switch records there are no @rings.
 */
int tmk_way_start(struct tmk_record_options *options, struct tmk_rings **rings,
		  struct tmk_error *err);

#endif
