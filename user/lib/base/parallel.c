// SPDX-License-Identifier: GPL-2.0-only
/* Not GThreadPool: ThreadSanitizer cannot see GLib's locks. */
#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

struct loop {
	void (*run)(void *data, size_t index);
	void *data;
	size_t count;
	atomic_size_t next;
};

static void *take_turns(void *data)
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
	g_autofree pthread_t *helpers = g_new(pthread_t, threads);
	size_t started = 0;

	/* Threads that cannot be had only cost time. */
	while (started + 1 < MIN(threads, count) &&
	       !pthread_create(&helpers[started], NULL, take_turns, &loop))
		started++;
	take_turns(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}
