/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf.data container: its header, events and features, and its records. */
#ifndef TMK_CAPTURE_PERF_FILE_H
#define TMK_CAPTURE_PERF_FILE_H

#include <linux/perf_event.h>

#include "model/perf_data.h"
#include "model/sideband.h"
#include "util/cursor.h"
#include "util/file.h"
#include "util/notes.h"

/* An event as the file has it, for writing it out again. */
struct tmk_original_event {
	GBytes *attr;
	GArray *ids; /* u64; at least one */
	const char *name;
	bool is_trace; /* and has no samples of its own */
};

struct tmk_perf_event {
	struct tmk_original_event original;
	struct perf_event_attr attr;
	const char *name; /* no two are alike, once the records are scanned */
	bool is_guest; /* perf inject --guest-data brought it in */
	bool has_samples;
	bool misses_samples; /* it was throttled, or some cannot be used */
	bool has_unknown_bits; /* in its attributes */
	u64 trailer_type; /* the PERF_SAMPLE_* that end its other records */
	size_t trailer_size;
	const struct tmk_format_of_event *format; /* may be NULL */
	struct tmk_tracepoint *tracepoint; /* NULL unless it may be evidence */
	size_t most_branch_bytes; /* in one of its samples */
};

/* Whole records that follow each other in one file. */
struct tmk_perf_segment {
	const struct tmk_file *file;
	u64 begin;
	u64 end;
	/* The counters that its samples read, as they were before it. */
	struct tmk_set *values;
	u64 first_sample; /* the number of its first SAMPLE record */
};

/* Where a section of the header lies. In a pipe it may come in several parts. */
struct tmk_perf_feature {
	u64 number;
	struct tmk_log_range range;
};

struct tmk_perf_file {
	const char *name;
	struct tmk_sideband *sideband;
	struct tmk_notes *notes;
	GPtrArray *files;
	GArray *segments;
	/* For each segment, a file with its compressed records in plain form, or NULL. */
	GPtrArray *inflated;
	GPtrArray *events;
	GHashTable *events_by_id;
	GHashTable *cpus_by_id; /* TMK_NO_CPU if it follows a thread */
	GHashTable *cgroups; /* paths by id */
	GHashTable *task_bound_ids; /* of events that follow tasks */
	struct tmk_set *deferred; /* parts of call chains */
	const char *cpuid; /* may be NULL */
	GArray *features; /* struct tmk_perf_feature */
	struct tmk_perf_tracing *tracing; /* NULL without tracing data */
	bool may_filter; /* perf's command line may have filtered the tracepoints */
	bool has_lost_samples;
	bool has_wide_switches; /* PERF_RECORD_SWITCH_CPU_WIDE */
	u32 online_cpus; /* 0 if that is not known */
	u64 samples; /* how many SAMPLE records it has */
	bool has_aux_actions; /* events pause and resume the trace */
	bool has_aux_samples;
	bool has_reads; /* samples carry the values of counters */
	bool one_layout; /* all events lay out their records alike */
	bool is_in_namespace; /* perf ran in one, where all tasks outside have pid 0 */
	bool is_pipe;
	bool cut_short; /* records are missing at the end */
};

/* @path is a file, a directory written by perf, or "-". */
struct tmk_perf_file *tmk_perf_file_open(const char *path,
					 struct tmk_sideband *sideband,
					 struct tmk_notes *notes,
					 struct tmk_error *err);
void tmk_perf_file_close(struct tmk_perf_file *perf);

/* In pipe mode these come as records, and otherwise in sections. */
int tmk_perf_add_event(struct tmk_perf_file *perf, struct tmk_cursor attr,
		       struct tmk_cursor ids, struct tmk_error *err);
void tmk_perf_add_feature(struct tmk_perf_file *perf, u64 feature,
			  struct tmk_cursor data);
void tmk_perf_add_build_id(struct tmk_perf_file *perf, u16 misc,
			   struct tmk_cursor body);

bool tmk_perf_wants_feature(u64 feature);
void tmk_perf_locate_feature(struct tmk_perf_file *perf, u64 feature,
			     struct tmk_log_range range);

struct tmk_perf_event *tmk_perf_event_by_id(const struct tmk_perf_file *perf,
					    u64 id);

/* In hex; NULL if it is empty or all zero. */
const char *tmk_perf_intern_build_id(struct tmk_perf_file *perf,
				     struct tmk_cursor bytes);

/* A CPU's number from the file @name. One over the limit fails the command. */
int tmk_check_cpu(struct tmk_notes *notes, const char *name, u32 cpu);

#endif /* TMK_CAPTURE_PERF_FILE_H */
