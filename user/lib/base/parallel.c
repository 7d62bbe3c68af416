// SPDX-License-Identifier: GPL-2.0-only
/* Not GThreadPool: ThreadSanitizer cannot see GLib's locks. */
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

struct loop {
	void (*run)(void *data, size_t index);
	void *data;
	size_t count;
	size_t taken;
	size_t done;
};

struct team {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct loop outer;
	struct loop *inner; /* the latest that was shared, or NULL */
};

static __thread struct team *my_team;

/* Called with the lock held. Returns false if there is nothing to take. */
static bool take_turn(struct team *team, struct loop *loop)
{
	size_t index;

	if (!loop || loop->taken == loop->count)
		return false;
	index = loop->taken++;
	pthread_mutex_unlock(&team->lock);
	loop->run(loop->data, index);
	pthread_mutex_lock(&team->lock);
	if (++loop->done == loop->count)
		pthread_cond_broadcast(&team->changed);
	return true;
}

static void *work(void *data)
{
	struct team *team = data;

	my_team = team;
	pthread_mutex_lock(&team->lock);
	while (team->outer.done < team->outer.count)
		if (!take_turn(team, &team->outer) &&
		    !take_turn(team, team->inner))
			pthread_cond_wait(&team->changed, &team->lock);
	pthread_mutex_unlock(&team->lock);
	my_team = NULL;
	return NULL;
}

/*
 * The kernel often queues a new thread behind its creator for a whole tick,
 * while other CPUs idle. Barring the creator's CPU for a moment moves it.
 */
static void send_elsewhere(pthread_t thread)
{
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	pthread_setaffinity_np(thread, sizeof(others), &others);
	pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
}

void tmk_parallel(size_t threads, size_t count,
		  void (*run)(void *data, size_t index), void *data)
{
	struct team team = {
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.outer = { .run = run, .data = data, .count = count },
	};
	g_autofree pthread_t *helpers = g_new(pthread_t, threads);
	size_t started = 0;

	/* Threads that cannot be had only cost time. */
	while (started + 1 < MIN(threads, count) &&
	       !pthread_create(&helpers[started], NULL, work, &team))
		send_elsewhere(helpers[started++]);
	work(&team);
	while (started)
		pthread_join(helpers[--started], NULL);
}

void tmk_parallel_share(size_t count, void (*run)(void *data, size_t index),
			void *data)
{
	struct loop loop = { .run = run, .data = data, .count = count };
	struct team *team = my_team;

	if (!team) {
		tmk_parallel(1, count, run, data);
		return;
	}
	pthread_mutex_lock(&team->lock);
	team->inner = &loop;
	pthread_cond_broadcast(&team->changed);
	while (loop.done < loop.count)
		if (!take_turn(team, &loop))
			pthread_cond_wait(&team->changed, &team->lock);
	if (team->inner == &loop)
		team->inner = NULL;
	pthread_mutex_unlock(&team->lock);
}
