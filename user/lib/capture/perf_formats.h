/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of tracepoints, from a perf.data's tracing data. Any thread may read them. */
#ifndef TMK_CAPTURE_PERF_FORMATS_H
#define TMK_CAPTURE_PERF_FORMATS_H

#include <traceevent/event-parse.h>

#include "util/cursor.h"
#include "util/notes.h"

struct tmk_formats;

struct tmk_format_of_event {
	struct tep_event *event; /* its name and fields */
	char *print; /* its print fmt */
};

/* What is damaged is left out, with a note that names the file @name. */
struct tmk_formats *tmk_formats_parse(struct tmk_cursor tracing_data,
				      const char *name,
				      struct tmk_notes *notes);
void tmk_formats_destroy(struct tmk_formats *formats);

/* NULL if no tracepoint has @id. */
const struct tmk_format_of_event *
tmk_formats_find(const struct tmk_formats *formats, u64 id);

/* The part of a raw sample that holds @field. It has overrun if there is none. */
struct tmk_cursor tmk_field_bytes(const struct tep_format_field *field,
				  struct tmk_cursor raw);

/* All but the common fields, as in "comm=sh pid=7". The caller frees it. */
char *tmk_fields_text(const struct tep_event *event, struct tmk_cursor raw);

#endif
