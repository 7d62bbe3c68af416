/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes and threads that /proc shows. The lists are of u32. */
#ifndef TMK_RECORD_PROCESSES_H
#define TMK_RECORD_PROCESSES_H

#include "util/types.h"

GArray *tmk_process_list(void);
GArray *tmk_process_threads(u32 pid);

/* The numbers in a list such as "12,345". */
GArray *tmk_process_parse_pids(const char *list);

/* Adds to @pids, a set, the processes that descend from those in it. */
void tmk_process_add_descendants(GHashTable *pids);

#endif
