/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that one decode reads: a directory or perf.data, and raw buffers. */
#ifndef TMK_CAPTURE_CAPTURE_H
#define TMK_CAPTURE_CAPTURE_H

#include "capture/perf_file.h"
#include "model/trace.h"

struct tmk_capture {
	struct tmk_notes *notes;
	struct tmk_sideband sideband;
	struct tmk_perf_file *perf; /* may be NULL */
	struct tmk_file *markers; /* may be NULL */
	bool other_clock; /* perf ran with -k, and stamps do not convert to that */
	GArray *samples; /* struct tmk_perf_segment: where SAMPLE records lie */
	GPtrArray *streams;
	GPtrArray *units;
	GPtrArray *raw_files;
	/* Paths of the copies taken from the kernel, or NULL. */
	char *kallsyms;
	char *kcore;
};

struct tmk_capture *tmk_capture_create(struct tmk_notes *notes);
void tmk_capture_destroy(struct tmk_capture *capture);

int tmk_capture_read(struct tmk_capture *capture, const char *path,
		     bool with_markers, struct tmk_error *err);

struct tmk_unit *tmk_capture_add_unit(struct tmk_capture *capture,
				      enum tmk_source_id source);
int tmk_capture_add_raw(struct tmk_capture *capture,
			const struct tmk_unit *unit, int cpu, const char *path,
			struct tmk_error *err);

/* Whether perf recorded certain tasks, and not whole CPUs. */
bool tmk_capture_follows_tasks(const struct tmk_capture *capture);

/* If markers and perf are on different clocks, leaves out the markers. */
void tmk_capture_keep_perf_clock(struct tmk_capture *capture);

/* Call after the last input: chooses the clock and orders the sideband. */
void tmk_capture_finish(struct tmk_capture *capture);

#endif /* TMK_CAPTURE_CAPTURE_H */
