// SPDX-License-Identifier: GPL-2.0-only
#include "util/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* This is not a GThreadPool, because ThreadSanitizer cannot see GLib's locks. */
struct loop {
	void (*run)(void *data, size_t index);
	void *data;
	size_t count;
	atomic_size_t next;
};

static void *work(void *data)
{
	struct loop *loop = data;

	for (size_t index; (index = loop->next++) < loop->count;)
		loop->run(loop->data, index);
	return NULL;
}

void tmk_parallel(size_t threads, size_t count,
		  void (*run)(void *data, size_t index), void *data)
{
	struct loop loop = { .run = run, .data = data, .count = count };
	g_autofree pthread_t *others = g_new(pthread_t, threads);
	size_t started = 0;

	/* If a thread cannot be started, the others do its share. */
	while (started + 1 < MIN(threads, count) &&
	       !pthread_create(&others[started], NULL, work, &loop))
		started++;
	work(&loop);
	while (started)
		pthread_join(others[--started], NULL);
}
