/* SPDX-License-Identifier: GPL-2.0-only */
/* Events on their way from a source to attribution and output. */
#ifndef TMK_DECODE_BATCH_H
#define TMK_DECODE_BATCH_H

#include "model/code.h"
#include "model/event.h"

/* So many events stay in the first cache, if nothing after them can matter. */
#define TMK_BATCH_STEP 64
/* A source flushes about this often in any case. */
#define TMK_BATCH_SIZE 1024
/* And always at this size, even if it would rather wait for a stamp. */
#define TMK_BATCH_LIMIT 32768

struct tmk_batch {
	struct tmk_event *events; /* room for TMK_BATCH_LIMIT */
	size_t count;
	/* From this count on, ask can_flush(). That raises it, if it says no. */
	size_t due;
	bool (*can_flush)(struct tmk_batch *batch);
	/* Passes the events on and empties the batch. A failure ends the decode. */
	int (*flush)(struct tmk_batch *batch);
	/* The code that @next, the event after those in the batch, will run. */
	const struct tmk_code *(*find_code)(struct tmk_batch *batch,
					    const struct tmk_event *next);
	/* Before the first event: a moment that it links to, and that is no row. */
	void (*anchor)(struct tmk_batch *batch, const struct tmk_event *moment);
	/* The chunk before ended between an interrupt on this CPU and its handler. */
	bool is_interrupted;
	int interrupted_cpu;
	/* The source's own, kept from chunk to chunk: one for each thread. */
	void *cache[TMK_SOURCES];
};

#endif /* TMK_DECODE_BATCH_H */
