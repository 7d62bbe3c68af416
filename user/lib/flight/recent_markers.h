/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's latest records, and the tasks that were alive before those. For one thread at a time. */
#ifndef TMK_FLIGHT_RECENT_MARKERS_H
#define TMK_FLIGHT_RECENT_MARKERS_H

#include "capture/layout.h"
#include "util/error.h"
#include "util/types.h"

struct tmk_recent_markers;

/* It keeps at most @max_bytes of each CPU, and 64 MiB more that they share. */
struct tmk_recent_markers *tmk_recent_markers_create(size_t max_bytes);
void tmk_recent_markers_destroy(struct tmk_recent_markers *recent);

void tmk_recent_markers_add(struct tmk_recent_markers *recent, u32 cpu,
			    const void *records, size_t size);

/* No capture will begin before the stamp @horizon. */
void tmk_recent_markers_forget(struct tmk_recent_markers *recent, u64 horizon);

/*
 * Appends to the marker file @fd the records from the stamp @from, which it may
 * raise, and the tasks that they name. It has all that came before @until.
 * Adds the processes of those tasks to @pids.
 */
int tmk_recent_markers_write(const struct tmk_recent_markers *recent, u64 *from,
			     u64 until, GHashTable *pids, int fd,
			     struct tmk_error *err);

#endif
