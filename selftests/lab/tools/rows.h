/* SPDX-License-Identifier: GPL-2.0-only */
/* The truth, or what a decoder says: for each CPU, its samples in order. */
#ifndef LAB_ROWS_H
#define LAB_ROWS_H

#include "log.h"
#include "tools/util.h"

#define NO_ID (-1)

enum confidence {
	EXACT,
	AMBIGUOUS,
	UNKNOWN,
	NR_CONFIDENCES,
};

struct row {
	uint64_t ip;
	int64_t pid;
	int64_t tid;
	int64_t other_tid;
	int64_t slice;
	enum confidence confidence;
	const char *symbol;
	size_t line;
};

struct rows {
	const char *name;
	struct {
		GArray *rows; /* struct row */
	} cpus[LOG_MAX_CPUS];
};

static inline const struct row *row_at(const struct rows *rows, int cpu,
				       guint index)
{
	const GArray *all = rows->cpus[cpu].rows;

	return &g_array_index(all, struct row, index);
}

/* CSV with the columns of truth.csv, or of tidemark script. */
void rows_read_truth(struct rows *rows, const char *path);
void rows_read_tidemark(struct rows *rows, const char *path);
/* perf script -F pid,tid,cpu,ip. perf states every answer as certain. */
void rows_read_perf(struct rows *rows, const char *path);

#endif /* LAB_ROWS_H */
