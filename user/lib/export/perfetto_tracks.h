/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracks and names of a Perfetto trace. Each is described when it is first needed. */
#ifndef TMK_EXPORT_PERFETTO_TRACKS_H
#define TMK_EXPORT_PERFETTO_TRACKS_H

#include "export/perfetto_packet.h"
#include "session/query.h"
#include "util/set.h"

struct tmk_perfetto_tracks {
	struct tmk_perfetto_writer writer;
	const struct tmk_query *query;
	struct tmk_set *entries;
	GHashTable *with_rows; /* the lifetimes of tasks */
};

void tmk_perfetto_tracks_init(struct tmk_perfetto_tracks *tracks,
			      const struct tmk_query *query);
void tmk_perfetto_tracks_deinit(struct tmk_perfetto_tracks *tracks);

/* What follows refers to nothing that was written before. */
void tmk_perfetto_tracks_restart(struct tmk_perfetto_tracks *tracks);

u64 tmk_perfetto_name_of(struct tmk_perfetto_tracks *tracks,
			 struct tmk_location location);

/* @time is one at which the thread was alive. */
u64 tmk_perfetto_thread_track(struct tmk_perfetto_tracks *tracks,
			      struct tmk_owner owner, u64 time);

/* "@title on CPU N", or only @title. That must last, and @parent may be 0. */
u64 tmk_perfetto_titled_track(struct tmk_perfetto_tracks *tracks, u64 parent,
			      const char *title, int cpu);

/* A recording of some tasks shows only those, unless it is there to tell what held them up. */
bool tmk_perfetto_shows(const struct tmk_perfetto_tracks *tracks,
			struct tmk_owner owner);

/* "name pid/tid", or as much of it as is known. The caller frees it. */
char *tmk_perfetto_label(struct tmk_owner owner);

/* A track for each CPU: who ran there, and where trace was lost. */
void tmk_perfetto_cpus(struct tmk_perfetto_tracks *tracks);

/* The states of threads, their wake-ups, interrupts, and the trigger. */
void tmk_perfetto_history(struct tmk_perfetto_tracks *tracks);

/* The critical path of the trigger's call, if there is one. */
void tmk_perfetto_path(struct tmk_perfetto_tracks *tracks);

#endif
