/* SPDX-License-Identifier: GPL-2.0-only */
/* The bits of a sampled operation in words. Equal words have equal pointers. */
#ifndef TMK_TABLES_WORDS_H
#define TMK_TABLES_WORDS_H

#include "util/types.h"

/* Where the data came from, by a union perf_mem_data_src; or NULL. */
const char *tmk_level_name(u64 memory);

GHashTable *tmk_event_names_create(void);
/* The names of SPE's events, with spaces between; or NULL. They are kept in @known. */
const char *tmk_event_names(GHashTable *known, u64 events);

#endif
