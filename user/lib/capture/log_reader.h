/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a page of a switch log from its files. */
#ifndef TMK_CAPTURE_LOG_READER_H
#define TMK_CAPTURE_LOG_READER_H

#include "model/switch_log.h"

/* Replaces the contents of @events. Any thread may call it. */
int tmk_switch_log_read(const struct tmk_switch_log *log, int cpu, size_t page,
			GArray *events, struct tmk_error *err);

#endif
