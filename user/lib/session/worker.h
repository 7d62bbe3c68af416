/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread of a decode: takes work, and gives its rows to the pass. */
#ifndef TMK_SESSION_WORKER_H
#define TMK_SESSION_WORKER_H

#include "arch/spe_memory.h"
#include "decode/source.h"
#include "session/decode.h"
#include "session/plan.h"
#include "session/queue.h"
#include "session/relay.h"

/* What the threads share. */
struct tmk_job {
	struct tmk_query *query;
	const struct tmk_pass *pass;
	bool by_cpu; /* an item is all the trace of one */
	GArray *items; /* u32: where in the plan each item of the queue begins, and the last ends */
	const struct tmk_spe_cores *cores;
	struct tmk_notes *notes; /* for what is wrong with the trace */
	struct tmk_queue queue;
	struct tmk_relay *relay; /* NULL unless an item may have several chunks */
};

/* Describes the chunk of @work, but for what a pass needs of it. */
struct tmk_chunk tmk_chunk_of(const struct tmk_query *query,
			      const struct tmk_work *work,
			      struct tmk_notes *notes);
/* Reads its trace into @buffer, and points it there. */
int tmk_chunk_read(struct tmk_chunk *chunk, GByteArray *buffer,
		   struct tmk_error *err);

struct tmk_worker;

/* Any thread may call it. @index counts the workers from 0. */
struct tmk_worker *tmk_worker_create(struct tmk_job *job, size_t index);

/* Returns when no work is left, or the queue has failed. */
void tmk_worker_run(struct tmk_worker *worker);

/* Adds its results to the query, so no thread may be running. */
void tmk_worker_finish(struct tmk_worker *worker);

#endif /* TMK_SESSION_WORKER_H */
