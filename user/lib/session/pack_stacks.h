/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SESSION_PACK_STACKS_H
#define TMK_SESSION_PACK_STACKS_H

#include "session/query.h"

/* After a decode, reads the programs that the marker file's stacks lie in. */
int tmk_load_programs_of_stacks(struct tmk_query *query, struct tmk_error *err);

#endif
