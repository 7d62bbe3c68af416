/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where one thread must see all rows of a CPU, idle threads decode chunks ahead of
 * it, and hand their rows over. It decodes those that they leave.
 */
#ifndef TMK_SESSION_RELAY_H
#define TMK_SESSION_RELAY_H

#include "decode/owner_cursor.h"

/* More threads than this would only wait for the ones that take their rows. */
#define TMK_RELAY_HELPERS 8

struct tmk_relay;
/* The rows of one chunk, on their way. */
struct tmk_batch;

/* @items are as in struct tmk_job. */
struct tmk_relay *tmk_relay_create(const GArray *items);
void tmk_relay_destroy(struct tmk_relay *relay);

/* For the thread that has @item. Returns NULL if it is to decode @chunk itself. */
struct tmk_batch *tmk_relay_reach(struct tmk_relay *relay, size_t item,
				  u32 chunk);

/* Gives the rows of @batch to @take, and frees it. Returns the first failure of either. */
int tmk_relay_take(struct tmk_batch *batch, tmk_rows_fn take, void *data,
		   struct tmk_error *err);

/* After a failure: no more chunks are claimed. */
void tmk_relay_stop(struct tmk_relay *relay);

/* For an idle thread: waits for a @chunk to decode. Returns NULL once none is left. */
struct tmk_batch *tmk_relay_claim(struct tmk_relay *relay, u32 *chunk);

/* Adds rows of PT or ETM. It waits while the batch is full, and fails after a stop. */
int tmk_relay_put(struct tmk_batch *batch, const struct tmk_row *rows,
		  size_t count);

/* Ends the batch, with the result of its decode. */
void tmk_relay_end(struct tmk_batch *batch, int status,
		   const struct tmk_error *err);

#endif
