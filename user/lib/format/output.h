/* SPDX-License-Identifier: GPL-2.0-only */
/* An output turns rows into bytes. */
#ifndef TMK_FORMAT_OUTPUT_H
#define TMK_FORMAT_OUTPUT_H

#include "symbols/namer.h"
#include "model/recording.h"
#include "util/error.h"

enum tmk_format {
	TMK_FORMAT_TEXT,
	TMK_FORMAT_CSV,
	TMK_FORMAT_JSON,
	TMK_FORMAT_JSONL
};

/* What an output needs of the decode. Each costs time. */
#define TMK_WANTS_ORDER BIT(0) /* one part, that sees all rows in their order */
#define TMK_WANTS_LOCATIONS BIT(1)
#define TMK_WANTS_SPACES BIT(2) /* in its recording */
#define TMK_WANTS_METHODS BIT(3)
#define TMK_WANTS_LINES BIT(4)
#define TMK_WANTS_BLOCKS BIT(5) /* and not whole runs within a function */
/* SPE's operation and addresses. */
#define TMK_WANTS_DETAILS BIT(6)
/* A group read is one row, not one for each member. */
#define TMK_WANTS_RECORDS BIT(7)

/* A part sees all rows of a CPU, in their order. */
#define TMK_WANTS_STREAMS BIT(8)
/* A row ends at each call, return or indirect jump. */
#define TMK_WANTS_CALLS BIT(9)
#define TMK_WANTS_INSTRUCTIONS BIT(10) /* a row for each one of PT and ETM */
#define TMK_WANTS_CHAINS BIT(11)
#define TMK_WANTS_MEMORY BIT(12) /* in each row */
#define TMK_WANTS_DATA BIT(13) /* likewise */
#define TMK_WANTS_VMLINUX BIT(14) /* if one is installed */
/* In its recording; the trace is decoded twice. */
#define TMK_WANTS_TOTALS BIT(15)
#define TMK_WANTS_HANDLERS BIT(16)
/* This alone saves time: one row of PT or ETM may stand for several. */
#define TMK_WANTS_SUMS BIT(17)
/* As TMK_WANTS_BLOCKS, but only where functions may have been inlined. */
#define TMK_WANTS_INLINED BIT(18)
/* With TMK_WANTS_CHAINS: the text of each tracepoint's fields. */
#define TMK_WANTS_FIELDS BIT(19)

struct tmk_output;

/*
 * Each thread works on a part of its own. What add() appends is written in
 * the order of the events; what a part keeps is merged when it is finished.
 * Every function is optional, and without create_part() the part is the output.
 */
struct tmk_output_ops {
	/* It may narrow the filter, once the capture is open. */
	int (*choose_rows)(struct tmk_output *output,
			   const struct tmk_sideband *sideband,
			   struct tmk_filter *filter, struct tmk_error *err);
	void (*begin)(struct tmk_output *output, GString *bytes);
	void *(*create_part)(struct tmk_output *output,
			     struct tmk_namer *namer);
	void (*add)(void *part, const struct tmk_row *rows, size_t count,
		    GString *bytes);
	/* The next events do not go on from those before. */
	void (*gap)(void *part);
	/* With TMK_WANTS_STREAMS: the next rows are those of another CPU. */
	void (*end_stream)(void *part, GString *bytes);
	void (*finish_part)(struct tmk_output *output, void *part);
	int (*end)(struct tmk_output *output, GString *bytes,
		   struct tmk_error *err);
	void (*deinit)(struct tmk_output *output);
};

struct tmk_output {
	const struct tmk_output_ops *ops;
	/* These three are set from begin() to end(). */
	struct tmk_recording recording;
	int fd; /* where the bytes go */
	size_t threads; /* that end() may use */
	u32 wants;
	size_t width; /* to fit a text table into, or 0 */
	bool takes_one_event;
	bool takes_only_time; /* of the events, only those that measure it */
	bool tells_history; /* so that what the rows lack is no news */
	bool skips_rows; /* no trace is decoded */
	bool shows_origin; /* each row names the host and the capture */
};

static inline void tmk_output_destroy(struct tmk_output *output)
{
	if (output->ops->deinit)
		output->ops->deinit(output);
	g_free(output);
}

struct tmk_report_options {
	char *keys;
	char *order;
	double percent_limit;
	gboolean latency; /* add the percentiles of loads, whatever the keys */
	gboolean children;
};

/* What `--binary` names. Either may be NULL. */
struct tmk_binary {
	const char *path;
	const char *build_id;
};

/* The lists are names with commas between, or NULL for the default. */
struct tmk_output *tmk_script_create(enum tmk_format format, const char *fields,
				     struct tmk_error *err);
struct tmk_output *tmk_report_create(enum tmk_format format,
				     const struct tmk_report_options *options,
				     struct tmk_error *err);
struct tmk_output *tmk_compare_create(enum tmk_format format);
struct tmk_output *tmk_sched_create(enum tmk_format format);
struct tmk_output *tmk_story_create(enum tmk_format format);

/* It writes to a regular file, from its start. */
struct tmk_output *tmk_inject_create(const char *itrace, struct tmk_error *err);
struct tmk_output *tmk_folded_create(void);
struct tmk_output *tmk_perfetto_create(void);
struct tmk_output *tmk_pprof_create(void);
struct tmk_output *tmk_llvm_create(struct tmk_binary binary);
struct tmk_output *tmk_bolt_create(struct tmk_binary binary);

#endif /* TMK_FORMAT_OUTPUT_H */
