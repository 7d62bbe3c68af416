/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libtidemark reads a capture as tables: see tidemark-library(7).
 *
 * A function that fails returns a negative errno. -TIDEMARK_EUSAGE means that the
 * options or the request are at fault, and not the capture or the system.
 *
 * Any threads may query one capture at once. A table has one reader at a time.
 */
#ifndef TIDEMARK_H
#define TIDEMARK_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification gives these types, and the guards that let headers share them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
	const char *format;
	const char *name;
	const char *metadata;
	int64_t flags;
	int64_t n_children;
	struct ArrowSchema **children;
	struct ArrowSchema *dictionary;
	void (*release)(struct ArrowSchema *schema);
	void *private_data;
};

struct ArrowArray {
	int64_t length;
	int64_t null_count;
	int64_t offset;
	int64_t n_buffers;
	int64_t n_children;
	const void **buffers;
	struct ArrowArray **children;
	struct ArrowArray *dictionary;
	void (*release)(struct ArrowArray *array);
	void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
	int (*get_schema)(struct ArrowArrayStream *stream,
			  struct ArrowSchema *out);
	int (*get_next)(struct ArrowArrayStream *stream,
			struct ArrowArray *out);
	const char *(*get_last_error)(struct ArrowArrayStream *stream);
	void (*release)(struct ArrowArrayStream *stream);
	void *private_data;
};
#endif

#define TIDEMARK_EUSAGE EDOM

struct tidemark_capture;
struct tidemark_table;

/* Fetch missing programs from the servers in $DEBUGINFOD_URLS. */
#define TIDEMARK_DEBUGINFOD (1 << 0)
/* If the markers are not on perf's clock, leave them out. Counters need that. */
#define TIDEMARK_PERF_CLOCK (1 << 1)

/*
 * This and the request begin with their size, and any other member may be zero. Most
 * are the command's option of that name. An array of strings ends in NULL. The
 * library copies all that it keeps.
 */
struct tidemark_options {
	size_t size;
	uint64_t flags;
	const char *const *aux;
	const char *const *aux_config;
	const char *kallsyms;
	const char *vmlinux;
	const char *symfs;
	const char *build_id_cache; /* such as perf's ~/.debug */
	const char *ignore;
	int32_t jobs;
	int32_t min_core_mhz;
};

enum tidemark_format {
	TIDEMARK_ARROW, /* for tidemark_stream() */
	TIDEMARK_TEXT, /* these are for tidemark_read() */
	TIDEMARK_CSV,
	TIDEMARK_JSON,
	TIDEMARK_JSONL,
	TIDEMARK_HTML, /* for "why" only */
};

#define TIDEMARK_EXACT_ONLY (1 << 0)
#define TIDEMARK_ORIGIN (1 << 1)
#define TIDEMARK_BLOCKS (1 << 2)
#define TIDEMARK_CHILDREN (1 << 3)
#define TIDEMARK_LOAD_LATENCY (1 << 4)
#define TIDEMARK_TIMELINE (1 << 5)
#define TIDEMARK_COMMAND (1 << 6)

struct tidemark_request {
	size_t size;
	uint64_t flags;
	const char *table; /* the name of a command, such as "report" */
	const char *fields;
	const char *by;
	const char *sort;
	double percent_limit;

	const char *pid;
	const char *tid;
	const char *comm;
	const char *cpu;
	const char *time;
	const char *const *cgroup;
	const char *const *event;

	uint32_t format;
	uint32_t width;
	/* The library's threads call it now and then, one at a time. */
	void (*progress)(void *data, size_t done, size_t total);
	void *data;
};

enum tidemark_note_kind {
	TIDEMARK_NOTE, /* a limit on what can be said */
	TIDEMARK_DAMAGE, /* a part of the capture could not be read */
	TIDEMARK_LOSS, /* data never reached the capture */
};

struct tidemark_note {
	uint32_t kind;
	int32_t cpu; /* or -1 */
	uint64_t count; /* of what was lost, or 0 */
	const char *text; /* the line that the command prints */
};

/* How many samples, or rows of instructions, had each confidence. */
struct tidemark_summary {
	uint64_t exact;
	uint64_t ambiguous;
	uint64_t unknown;
};

const char *tidemark_version(void);

/*
 * Reads all but the trace. @options may be NULL, and so may @path if they name raw
 * buffers. This sets *@capture even if it fails, to a handle that has the error.
 */
int tidemark_open(const char *path, const struct tidemark_options *options,
		  struct tidemark_capture **capture);
/* Its tables stay usable. */
void tidemark_close(struct tidemark_capture *capture);

/* The message of a failure, or NULL. It lasts as long as the handle, as notes do. */
const char *tidemark_capture_error(const struct tidemark_capture *capture);
/* What was found while opening. Returns NULL after the last. */
const struct tidemark_note *
tidemark_capture_note(const struct tidemark_capture *capture, size_t index);

/* The name of the machine that recorded it, or NULL. */
const char *tidemark_capture_host(const struct tidemark_capture *capture);
/* When it begins, or when its trigger fired, in nanoseconds since 1970; or 0. */
int64_t tidemark_capture_wall_time(const struct tidemark_capture *capture);

/*
 * Checks @request and sets *@table, even if it fails. The decode begins with the
 * first read. With a NULL @capture, the table has its columns and no rows. With one
 * that failed to open, it has that error and those notes.
 */
int tidemark_query(struct tidemark_capture *capture,
		   const struct tidemark_request *request,
		   struct tidemark_table **table);
/* The decode ends once the table is closed and its stream is released. */
void tidemark_table_close(struct tidemark_table *table);

/* Each batch belongs to the caller, and may outlive the stream and the capture. */
int tidemark_stream(struct tidemark_table *table,
		    struct ArrowArrayStream *stream);

/* Returns 1 and more text, which lasts until the next call, or 0 at the end. */
int tidemark_read(struct tidemark_table *table, const char **text,
		  size_t *size);

/* Returns 1 as soon as the next read will not block, or 0 when the time is up. */
int tidemark_wait(struct tidemark_table *table, int timeout_ms);

/* Any thread may call this. Reads then fail with -ECANCELED. */
void tidemark_cancel(struct tidemark_table *table);

/* These are NULL until a read has failed or met the end. Notes include the capture's. */
const char *tidemark_table_error(const struct tidemark_table *table);
const struct tidemark_note *
tidemark_table_note(const struct tidemark_table *table, size_t index);
const struct tidemark_summary *
tidemark_table_summary(const struct tidemark_table *table);

#ifdef __cplusplus
}
#endif

#endif /* TIDEMARK_H */
