/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread of a decode: takes work, and sees it through to the output. */
#ifndef TMK_PIPELINE_WORKER_H
#define TMK_PIPELINE_WORKER_H

#include "attrib/evidence.h"
#include "image/images.h"
#include "pipeline/plan.h"
#include "pipeline/queue.h"

/* What the threads share. */
struct tmk_job {
	const struct tmk_options *options;
	struct tmk_output *output;
	size_t threads;
	const char *build_id_cache;
	struct tmk_capture *capture;
	struct tmk_images images;
	struct tmk_evidence_base evidence;
	struct tmk_filter filter;
	GPtrArray *events; /* the names that rows can have */
	u32 min_core_khz;
	GArray *plan;
	struct tmk_queue queue;

	struct tmk_summary summary;
	struct tmk_filter_tally filtered;
	u64 contested;
	u64 mistimed;
	u64 slips;
	u32 lacked_code; /* a bit for each mode in which flow could not be followed */
};

struct tmk_worker;

struct tmk_worker *tmk_worker_create(struct tmk_job *job);

/* Returns when the queue is empty or has failed. */
void tmk_worker_run(struct tmk_worker *worker);

/* Adds its results to the job, so no thread may be running. */
void tmk_worker_finish(struct tmk_worker *worker);

#endif /* TMK_PIPELINE_WORKER_H */
