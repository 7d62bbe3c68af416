/* SPDX-License-Identifier: GPL-2.0-only */
/* An output turns attributed events into bytes. */
#ifndef TMK_OUTPUT_OUTPUT_H
#define TMK_OUTPUT_OUTPUT_H

#include "base/error.h"
#include "base/event.h"

enum tmk_format {
	TMK_FORMAT_TEXT,
	TMK_FORMAT_CSV,
	TMK_FORMAT_JSON,
	TMK_FORMAT_JSONL
};

struct tmk_images;
struct tmk_output;

/* What lies behind the events. It is set from begin() to end(). */
struct tmk_backdrop {
	const struct tmk_capture *capture;
	const struct tmk_evidence_base *evidence;
	const struct tmk_filter *filter;
	const struct tmk_spaces *spaces;
	int fd; /* where the bytes go */
};

/*
 * Each thread works on a part of its own. What add() appends is written in
 * the order of the events; what a part keeps is merged when it is finished.
 * begin(), gap(), end() and deinit() are optional.
 */
struct tmk_output_ops {
	void (*begin)(struct tmk_output *output, GString *bytes);
	void *(*create_part)(struct tmk_output *output);
	void (*add)(void *part, const struct tmk_event *events, size_t count,
		    GString *bytes);
	/* The next events do not go on from those before. */
	void (*gap)(void *part);
	void (*finish_part)(struct tmk_output *output, void *part);
	int (*end)(struct tmk_output *output, GString *bytes,
		   struct tmk_error *err);
	/* Optional. After end(), with every file that the rows needed. */
	int (*see_images)(struct tmk_output *output,
			  const struct tmk_images *images,
			  struct tmk_error *err);
	void (*deinit)(struct tmk_output *output);
};

struct tmk_output {
	const struct tmk_output_ops *ops;
	struct tmk_backdrop backdrop;
	bool wants_order; /* one part, that sees all events in their order */
	bool wants_locations;
	bool wants_opinions;
	bool wants_lines;
	bool wants_blocks; /* and not whole runs within a function */
	bool skips_details; /* SPE's operation, addresses and partial latencies */
	bool wants_records; /* a group read is one row, and not one for each member */
	bool takes_one_event;
	/* Set before begin(): the names that rows can have. */
	const GPtrArray *events;
	/* With @shows_origin, each row says where it is from. Either may be NULL. */
	bool shows_origin;
	const char *host;
	const char *capture;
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

#endif /* TMK_OUTPUT_OUTPUT_H */
