/* SPDX-License-Identifier: GPL-2.0-only */
/* An output turns rows into bytes. */
#ifndef TMK_FORMAT_OUTPUT_H
#define TMK_FORMAT_OUTPUT_H

#include "model/recording.h"
#include "util/error.h"

enum tmk_format {
	TMK_FORMAT_TEXT,
	TMK_FORMAT_CSV,
	TMK_FORMAT_JSON,
	TMK_FORMAT_JSONL
};

struct tmk_output;

/*
 * Each thread works on a part of its own. What add() appends is written in
 * the order of the events; what a part keeps is merged when it is finished.
 * begin(), gap(), end() and deinit() are optional.
 */
struct tmk_output_ops {
	void (*begin)(struct tmk_output *output, GString *bytes);
	void *(*create_part)(struct tmk_output *output);
	void (*add)(void *part, const struct tmk_row *rows, size_t count,
		    GString *bytes);
	/* The next events do not go on from those before. */
	void (*gap)(void *part);
	void (*finish_part)(struct tmk_output *output, void *part);
	int (*end)(struct tmk_output *output, GString *bytes,
		   struct tmk_error *err);
	void (*deinit)(struct tmk_output *output);
};

struct tmk_output {
	const struct tmk_output_ops *ops;
	/* These two are set from begin() to end(). */
	struct tmk_recording recording;
	int fd; /* where the bytes go */
	bool wants_order; /* one part, that sees all events in their order */
	bool wants_locations;
	bool wants_spaces; /* in @recording */
	bool wants_methods;
	bool wants_lines;
	bool wants_blocks; /* and not whole runs within a function */
	bool skips_details; /* SPE's operation, addresses and partial latencies */
	bool wants_records; /* a group read is one row, and not one for each member */
	bool takes_one_event;
	bool shows_origin; /* each row names the host and the capture */
};

static inline void tmk_output_destroy(struct tmk_output *output)
{
	if (output->ops->deinit)
		output->ops->deinit(output);
	g_free(output);
}

/* The lists are names with commas between, or NULL for the default. */
struct tmk_output *tmk_script_create(enum tmk_format format, const char *fields,
				     struct tmk_error *err);
struct tmk_output *tmk_report_create(enum tmk_format format, const char *keys,
				     const char *order, struct tmk_error *err);
struct tmk_output *tmk_compare_create(enum tmk_format format);

/* It writes to a regular file, from its start. */
struct tmk_output *tmk_inject_create(void);
struct tmk_output *tmk_folded_create(void);
struct tmk_output *tmk_perfetto_create(void);

#endif /* TMK_FORMAT_OUTPUT_H */
