// SPDX-License-Identifier: GPL-2.0-only
#include "session/relay.h"

#include <pthread.h>

/*
 * An idle thread takes a chunk between these distances ahead. If the rows come too
 * slowly, their taker gains on it, and chunks are left for the taker to decode.
 */
#define NEAREST 2
#define FARTHEST 4
#define BATCHES TMK_RELAY_HELPERS
/* That is 24 MiB, and more than most chunks have. */
#define BATCH_ROWS (1 << 17)

/* The rest of an event is only for samples, so the next event may lie in it. */
#define FLOW_SIZE \
	(offsetof(struct tmk_event, flow) + sizeof(struct tmk_flow_part))

struct saved_rows {
	struct tmk_row rows[BATCH_ROWS];
	char events[BATCH_ROWS][FLOW_SIZE];
	struct tmk_event spare;
};

struct tmk_batch {
	struct tmk_relay *relay;
	u32 chunk;
	bool is_used;
	bool is_ready; /* its rows are the taker's to read */
	bool has_ended;
	bool is_cancelled;
	int status;
	struct tmk_error err;
	size_t count;
	struct saved_rows *saved;
};

/* The chunk that an item's thread is at, and the end of the item. */
struct place {
	u32 chunk;
	u32 end;
};

struct tmk_relay {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t count;
	struct place *places;
	size_t first; /* the items before it need no more help */
	bool has_stopped;
	struct tmk_batch batches[BATCHES];
};

struct tmk_relay *tmk_relay_create(const GArray *items)
{
	struct tmk_relay *relay = g_new0(struct tmk_relay, 1);
	const u32 *bounds = (const u32 *)items->data;

	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->changed, NULL);
	relay->count = items->len - 1;
	relay->places = g_new(struct place, relay->count);
	for (size_t i = 0; i < relay->count; i++)
		relay->places[i] = (struct place){ bounds[i], bounds[i + 1] };
	return relay;
}

void tmk_relay_destroy(struct tmk_relay *relay)
{
	for (size_t i = 0; i < BATCHES; i++)
		g_free(relay->batches[i].saved);
	g_free(relay->places);
	g_free(relay);
}

static void lock(struct tmk_relay *relay)
{
	pthread_mutex_lock(&relay->lock);
}

static void wait_for_change(struct tmk_relay *relay)
{
	pthread_cond_wait(&relay->changed, &relay->lock);
}

static void unlock_changed(struct tmk_relay *relay)
{
	pthread_cond_broadcast(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
}

static struct tmk_batch *find_batch(struct tmk_relay *relay, u32 chunk)
{
	for (size_t i = 0; i < BATCHES; i++)
		if (relay->batches[i].is_used &&
		    relay->batches[i].chunk == chunk)
			return &relay->batches[i];
	return NULL;
}

struct tmk_batch *tmk_relay_reach(struct tmk_relay *relay, size_t item,
				  u32 chunk)
{
	struct tmk_batch *batch;

	lock(relay);
	relay->places[item].chunk = chunk;
	batch = find_batch(relay, chunk);
	unlock_changed(relay);
	return batch;
}

static int take_rows(const struct tmk_batch *batch, tmk_rows_fn take,
		     void *data)
{
	int ret = 0;

	for (size_t i = 0; i < batch->count && !ret; i += TMK_FLUSH_USUAL)
		ret = take(data, batch->saved->rows + i,
			   MIN(batch->count - i, TMK_FLUSH_USUAL));
	return ret;
}

int tmk_relay_take(struct tmk_batch *batch, tmk_rows_fn take, void *data,
		   struct tmk_error *err)
{
	struct tmk_relay *relay = batch->relay;
	bool has_ended = false;
	int ret = 0;

	while (!has_ended) {
		lock(relay);
		while (!batch->is_ready)
			wait_for_change(relay);
		pthread_mutex_unlock(&relay->lock);

		ret = ret ?: take_rows(batch, take, data);

		lock(relay);
		has_ended = batch->has_ended;
		if (!ret && batch->status) {
			ret = batch->status;
			*err = batch->err;
		}
		batch->count = 0;
		batch->is_ready = false;
		batch->is_used = !has_ended;
		unlock_changed(relay);
	}
	return ret;
}

void tmk_relay_stop(struct tmk_relay *relay)
{
	lock(relay);
	relay->has_stopped = true;
	unlock_changed(relay);
}

static bool wants_help(const struct place *place)
{
	return place->chunk + NEAREST < place->end;
}

/* The earliest items come first, since the output waits for them. */
static struct tmk_batch *start_batch(struct tmk_relay *relay)
{
	struct tmk_batch *batch = relay->batches;

	while (batch < relay->batches + BATCHES && batch->is_used)
		batch++;
	if (batch == relay->batches + BATCHES)
		return NULL;
	for (size_t item = relay->first; item < relay->count; item++) {
		const struct place *place = &relay->places[item];
		u32 chunk = place->chunk + NEAREST;

		while (find_batch(relay, chunk))
			chunk++;
		if (chunk < place->end && chunk <= place->chunk + FARTHEST) {
			*batch = (struct tmk_batch){ .relay = relay,
						     .chunk = chunk,
						     .is_used = true,
						     .saved = batch->saved };
			return batch;
		}
	}
	return NULL;
}

struct tmk_batch *tmk_relay_claim(struct tmk_relay *relay, u32 *chunk)
{
	struct tmk_batch *batch = NULL;

	lock(relay);
	while (relay->first < relay->count && !relay->has_stopped && !batch) {
		if (!wants_help(&relay->places[relay->first])) {
			relay->first++;
			continue;
		}
		batch = start_batch(relay);
		if (!batch)
			wait_for_change(relay);
	}
	pthread_mutex_unlock(&relay->lock);
	if (!batch)
		return NULL;
	if (!batch->saved) {
		batch->saved = g_new(struct saved_rows, 1);
		tmk_prefer_huge_pages(batch->saved, sizeof(*batch->saved));
	}
	*chunk = batch->chunk;
	return batch;
}

static void wait_for_room(struct tmk_batch *batch)
{
	struct tmk_relay *relay = batch->relay;

	lock(relay);
	batch->is_ready = true;
	pthread_cond_broadcast(&relay->changed);
	while (batch->is_ready && !relay->has_stopped)
		wait_for_change(relay);
	batch->is_cancelled = batch->is_ready;
	pthread_mutex_unlock(&relay->lock);
}

int tmk_relay_put(struct tmk_batch *batch, const struct tmk_row *rows,
		  size_t count)
{
	if (!batch->is_cancelled && batch->count + count > BATCH_ROWS)
		wait_for_room(batch);
	if (batch->is_cancelled)
		return -ECANCELED;
	for (size_t i = 0, at = batch->count; i < count; i++, at++) {
		struct tmk_row *row = &batch->saved->rows[at];

		tmk_copy_row(row, &rows[i]);
		row->event = memcpy(batch->saved->events[at], rows[i].event,
				    FLOW_SIZE);
	}
	batch->count += count;
	return 0;
}

void tmk_relay_end(struct tmk_batch *batch, int status,
		   const struct tmk_error *err)
{
	struct tmk_relay *relay = batch->relay;

	lock(relay);
	batch->status = status;
	if (status)
		batch->err = *err;
	batch->has_ended = true;
	batch->is_ready = true;
	unlock_changed(relay);
}
