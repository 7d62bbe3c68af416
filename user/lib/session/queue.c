// SPDX-License-Identifier: GPL-2.0-only
#include "session/queue.h"

/* With so many waiting for their turn to write, more would only take memory. */
#define MAX_WAITING 8

void tmk_queue_init(struct tmk_queue *queue, size_t count,
		    const struct tmk_query *query)
{
	*queue = (struct tmk_queue){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.query = query,
		.count = count,
		.admissions = MAX_WAITING,
		.done = g_new0(bool, count + 1),
	};
	pthread_cond_init(&queue->advanced, NULL);
	pthread_cond_init(&queue->admitted, NULL);
}

void tmk_queue_deinit(struct tmk_queue *queue)
{
	g_free(queue->done);
}

bool tmk_queue_join(struct tmk_queue *queue, size_t index)
{
	bool is_needed;

	pthread_mutex_lock(&queue->lock);
	while ((is_needed = !queue->status && queue->taken < queue->count) &&
	       index >= queue->admissions)
		pthread_cond_wait(&queue->admitted, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	return is_needed;
}

bool tmk_queue_take(struct tmk_queue *queue, size_t *item)
{
	bool more;

	pthread_mutex_lock(&queue->lock);
	more = !queue->status && queue->taken < queue->count;
	if (more)
		*item = queue->taken++;
	else
		pthread_cond_broadcast(&queue->admitted);
	pthread_mutex_unlock(&queue->lock);
	return more;
}

int tmk_queue_write(struct tmk_queue *queue, size_t item, GString *bytes)
{
	struct tmk_error err = {};
	int ret;

	if (!bytes->len)
		return 0;
	pthread_mutex_lock(&queue->lock);
	queue->is_saturated |= ++queue->waiting >= MAX_WAITING;
	while (!queue->status && queue->head < item)
		pthread_cond_wait(&queue->advanced, &queue->lock);
	queue->waiting--;
	ret = queue->status;
	pthread_mutex_unlock(&queue->lock);

	ret = ret ?: tmk_query_put(queue->query, bytes, &err);
	if (ret)
		tmk_queue_fail(queue, ret, &err);
	g_string_truncate(bytes, 0);
	return ret;
}

void tmk_queue_count(struct tmk_queue *queue)
{
	const struct tidemark_request *request = &queue->query->request;

	if (!request->progress)
		return;
	pthread_mutex_lock(&queue->lock);
	request->progress(request->data, ++queue->steps_done,
			  queue->query->plan->len);
	pthread_mutex_unlock(&queue->lock);
}

void tmk_queue_done(struct tmk_queue *queue, size_t item)
{
	pthread_mutex_lock(&queue->lock);
	queue->done[item] = true;
	if (!queue->is_saturated && queue->admissions < queue->threads) {
		queue->admissions++;
		pthread_cond_broadcast(&queue->admitted);
	}
	while (queue->done[queue->head])
		queue->head++;

	pthread_cond_broadcast(&queue->advanced);
	pthread_mutex_unlock(&queue->lock);
}

void tmk_queue_fail(struct tmk_queue *queue, int status,
		    const struct tmk_error *err)
{
	pthread_mutex_lock(&queue->lock);
	if (!queue->status) {
		queue->status = status;
		queue->err = *err;
	}
	pthread_cond_broadcast(&queue->admitted);
	pthread_cond_broadcast(&queue->advanced);
	pthread_mutex_unlock(&queue->lock);
}
