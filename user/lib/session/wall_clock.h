/* SPDX-License-Identifier: GPL-2.0-only */
/* From the times of rows to the time of day. */
#ifndef TMK_SESSION_WALL_CLOCK_H
#define TMK_SESSION_WALL_CLOCK_H

#include "session/session.h"

/* A file of a capture; docs/capture-format.md describes it. */
#define TMK_FILE_WALL_CLOCK "wall-clock"
#define TMK_WALL_CLOCK_HEADER "tidemark wall-clock 1"

struct tmk_wall_clock;

/* Whatever cannot be read or told is noted in @notes. */
struct tmk_wall_clock *tmk_wall_clock_create(const struct tmk_session *session,
					     struct tmk_notes *notes);
void tmk_wall_clock_destroy(struct tmk_wall_clock *wall);

/* Nanoseconds since 1970 in UTC, or 0 if that is not known. Thread safe. */
u64 tmk_wall_time(struct tmk_wall_clock *wall, const struct tmk_event *event);

/* The same for one time of a capture. */
u64 tmk_wall_time_at(const struct tmk_session *session, u64 time);

/* From the first record to the last, on the clock of the samples. */
struct tmk_period tmk_recorded_period(const struct tmk_sideband *sideband);

#endif /* TMK_SESSION_WALL_CLOCK_H */
