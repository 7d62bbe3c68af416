/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays out what surrounds the records of a perf.data: header, events and features. */
#ifndef TMK_CAPTURE_PERF_WRITER_H
#define TMK_CAPTURE_PERF_WRITER_H

#include "model/perf_data.h"
#include "util/cursor.h"

struct tmk_perf_writer_event {
	struct tmk_cursor attr; /* of the same size in all events */
	struct tmk_cursor ids;
};

struct tmk_perf_writer {
	GArray *events; /* struct tmk_perf_writer_event */
	/* Otherwise they come last, for a file whose records are written first. */
	bool events_first;
	u64 present; /* a bit for each TMK_FEATURE_*, which may have no bytes */
	struct tmk_cursor features[TMK_FEATURES];
};

/* Appends to @head what precedes @size bytes of records, and to @tail what follows. */
void tmk_perf_writer_put(const struct tmk_perf_writer *writer, u64 size,
			 GString *head, GString *tail);

#endif
