/* SPDX-License-Identifier: GPL-2.0-only */
/* From the times of rows to the time of day. */
#ifndef TMK_SESSION_WALL_CLOCK_H
#define TMK_SESSION_WALL_CLOCK_H

#include "session/query.h"

/* A file of a capture; docs/capture-format.md describes it. */
#define TMK_FILE_WALL_CLOCK "wall-clock"
#define TMK_WALL_CLOCK_HEADER "tidemark wall-clock 1"

struct tmk_wall_clock;

/* Whatever cannot be read or told is noted in @query. */
struct tmk_wall_clock *tmk_wall_clock_create(const struct tmk_query *query);
void tmk_wall_clock_destroy(struct tmk_wall_clock *wall);

/* Nanoseconds since 1970 in UTC, or 0 if that is not known. Thread safe. */
u64 tmk_wall_time(struct tmk_wall_clock *wall, const struct tmk_event *event);

#endif /* TMK_SESSION_WALL_CLOCK_H */
