/* SPDX-License-Identifier: GPL-2.0-only */
/* Hands work out to threads, and writes what they make in the order of it. */
#ifndef TMK_SESSION_QUEUE_H
#define TMK_SESSION_QUEUE_H

#include <pthread.h>

#include "session/query.h"

struct tmk_queue {
	pthread_mutex_t lock;
	pthread_cond_t advanced;
	const struct tmk_query *query;
	size_t count;
	size_t taken;
	size_t head; /* the first item that is not yet written */
	bool *done;

	/* Threads join one by one, until many are waiting to write. */
	pthread_cond_t admitted;
	size_t threads;
	size_t admissions;
	size_t waiting;
	bool is_saturated;
	size_t steps_done;
	int status; /* of the first failure, which stops all */
	struct tmk_error err;
};

void tmk_queue_init(struct tmk_queue *queue, size_t count,
		    const struct tmk_query *query);
void tmk_queue_deinit(struct tmk_queue *queue);

/* Waits until thread number @index is needed. Returns false if it never is. */
bool tmk_queue_join(struct tmk_queue *queue, size_t index);

bool tmk_queue_take(struct tmk_queue *queue, size_t *item);

/* Waits until all earlier items are done, then writes and empties @bytes. */
int tmk_queue_write(struct tmk_queue *queue, size_t item, GString *bytes);

/* Tells of progress, by one piece of the plan. */
void tmk_queue_count(struct tmk_queue *queue);
void tmk_queue_done(struct tmk_queue *queue, size_t item);
void tmk_queue_fail(struct tmk_queue *queue, int status,
		    const struct tmk_error *err);

#endif /* TMK_SESSION_QUEUE_H */
