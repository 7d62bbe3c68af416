/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes readings of the wall clock into a capture. They have a file of their own,
 * since not every capture has markers. A failure costs only a warning.
 */
#ifndef TMK_RECORD_WALL_LOG_H
#define TMK_RECORD_WALL_LOG_H

#include "record/recorder.h"

struct tmk_wall_log;

/* Reads the clock now, each second, and at the end. */
struct tmk_wall_log *
tmk_wall_log_start(const struct tmk_record_options *options, int dir);
void tmk_wall_log_finish(struct tmk_wall_log *log);

/* Reads it once, for a recording that is already over. */
void tmk_wall_log_save(const struct tmk_record_options *options, int dir);

#endif /* TMK_RECORD_WALL_LOG_H */
